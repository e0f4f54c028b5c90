#include "launch/node_group.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace assay::launch {

HealthPolicy resolve_health(const base::Settings& settings, const cluster::Where& where) {
  HealthPolicy policy{where.kind == cluster::Kind::local ? HealthMode::warn : HealthMode::strict};
  if (const auto mode = settings.find("health"))
    policy.mode = mode->choice<HealthMode>(health_names);
  const base::Value settle = settings.at("settle");
  policy.settle =
      base::parse_duration(settle.text) == base::Seconds(0) ? base::Seconds(0) : settle.duration();
  if (const auto load = settings.find("load-max")) policy.limits.load_max = load->positive_number();
  return policy;
}

void Spending::hold(int nodes) {
  spent_ = node_hours();
  nodes_ = nodes;
  since_ = base::Clock::now();
}

double Spending::node_hours() const {
  return spent_ + nodes_ * base::Seconds(base::Clock::now() - since_).count() / 3600;
}

std::optional<base::Seconds> Spending::time_for(int nodes) const {
  if (!budget_) return std::nullopt;
  return base::Seconds(std::max(0.0, *budget_ - node_hours()) * 3600 / nodes);
}

void Spending::check(int nodes, base::Seconds time, const std::string& step) const {
  const auto left = time_for(nodes);
  if (!left || *left > time) return;
  throw OverBudget(
      base::Exit::unfinished,
      fmt::format("{:.2g} of {:g} node-hours are spent, and the rest buys no further {}",
                  node_hours(), *budget_, step),
      "run the same command to go on with a fresh budget, or raise --budget");
}

std::string describe_problems(const std::vector<node::Problem>& problems) {
  std::vector<std::string> texts(problems.size());
  std::ranges::transform(problems, texts.begin(), &node::Problem::text);
  return base::join(texts, "; ");
}

}  // namespace assay::launch
