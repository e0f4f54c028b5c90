#include <fmt/format.h>

#include "base/signals.hpp"
#include "launch/node_group.hpp"

namespace assay::launch {
namespace {

class LocalGroup : public NodeGroup {
 public:
  LocalGroup(NodeSetting& setting, placement::NodeShape here)
      : setting_(setting), shapes_{std::move(here)} {
    if (setting.health.mode == HealthMode::warn) watch_.emplace(setting.health.limits);
    setting.spending.hold(1);
  }

  bool make_ready(std::optional<base::Seconds> needed) override {
    setting_.spending.check(1, needed.value_or(base::Seconds(0)), setting_.step);
    if (survivor_) {
      throw base::Error(
          base::Exit::failed,
          fmt::format("process {} survives SIGKILL, and would disturb every later run", *survivor_),
          "it is stuck in the kernel: once it has gone, run the same command");
    }
    if (setting_.health.mode == HealthMode::strict) await_clean_machine();
    if (const auto problems = watch_ ? watch_->look() : std::nullopt) {
      for (const node::Problem& problem : *problems) {
        if (!warned_.insert(problem.kind).second) continue;
        setting_.on_event("this machine is not quiet: " + problem.text);
      }
    }
    return std::exchange(first_, false);
  }

  const std::vector<placement::NodeShape>& shapes() const override { return shapes_; }
  Target target() const override { return {.where = &setting_.where}; }
  int nodes_paid_for() const override { return 0; }

  std::optional<std::string> recover(const Outcome& outcome) override {
    for (const auto& [host, pid] : survivors_of(outcome)) survivor_ = pid;
    return std::nullopt;
  }

  bool is_intact() const override { return !survivor_; }
  std::optional<std::string> confirm() override { return std::nullopt; }

 private:
  void await_clean_machine() const {
    const auto start = base::Clock::now();
    for (bool waiting = false;; waiting = true) {
      const auto problems = node::check_health(setting_.health.limits);
      if (problems.empty()) return;
      if (base::Clock::now() - start >= setting_.health.settle) {
        throw base::Error(base::Exit::failed,
                          "this machine is not clean: " + describe_problems(problems),
                          "run the same command once it is, or pass --health warn");
      }
      if (!waiting)
        setting_.on_event("waiting for this machine to settle: " + describe_problems(problems));
      base::pause_for(base::Seconds(0.5));
    }
  }

  NodeSetting& setting_;
  std::vector<placement::NodeShape> shapes_;
  std::optional<node::HealthWatch> watch_;
  std::set<node::ProblemKind> warned_;
  std::optional<pid_t> survivor_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<NodeGroup> make_local_group(NodeSetting& setting, placement::NodeShape here) {
  return std::make_unique<LocalGroup>(setting, std::move(here));
}

}  // namespace assay::launch
