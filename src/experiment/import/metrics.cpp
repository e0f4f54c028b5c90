#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/measurements.hpp"
#include "readers/number.hpp"

namespace assay::experiment {
namespace {

using RunValues = std::vector<std::optional<double>>;

bool has_no_ratio(const RunValues& runs) {
  return std::ranges::any_of(
      runs, [](std::optional<double> value) { return value && readers::check_sample(*value, ""); });
}

// Such as `0 allocs/op` throughout, which nobody needs to hear of.
bool is_zero_throughout(const Unpaired& metric) {
  return std::ranges::all_of(metric.arms, [](const RunValues& runs) {
    return std::ranges::all_of(runs, [](std::optional<double> value) { return value == 0.0; });
  });
}

std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t shown = 4;
  if (names.size() <= shown) return base::join(names, ", ");
  const std::size_t more = names.size() - shown;
  names.resize(shown);
  return fmt::format("{} and {} more", base::join(names, ", "), more);
}

}  // namespace

std::string describe_metric(const Metric& metric) {
  return (metric.name.empty() ? "value" : metric.name) +
         (metric.row ? " of " + metric.row->name : "");
}

void mark_imported_metrics(std::vector<Metric>& metrics, const ImportRequest& request) {
  if (metrics.front().name.empty()) {
    // There is one metric, so any name can only mean that one.
    std::string name = "value";
    for (const auto* values : {&request.exact, &request.higher_is_better, &request.metrics}) {
      if (!values->empty()) name = values->front().text;
    }
    if (name.empty() || name.find('=') != std::string::npos) {
      throw base::usage_error(
          "'" + name + "' is no name for a metric",
          "give a plain name: the values are already numbers, and need no pattern");
    }
    for (Metric& metric : metrics) metric.name = name;
  }
  std::vector<std::string_view> names;
  for (const Metric& metric : metrics) {
    if (names.empty() || names.back() != metric.name) names.emplace_back(metric.name);
  }
  const auto mark = [&](const std::vector<base::Value>& values, bool Metric::* property) {
    for (const base::Value& value : values) {
      const std::string_view name = names[value.index_in(names)];
      for (Metric& metric : metrics) metric.*property = metric.*property || metric.name == name;
    }
  };
  mark(request.higher_is_better, &Metric::higher_is_better);
  mark(request.exact, &Metric::exact);
}

void drop_incomparable(History& history, const std::string& files) {
  ScaleHistory& scale = history.scales.at(0);
  const std::vector<Metric> metrics = std::exchange(history.design.metrics, {});
  std::vector<Unpaired> runs = std::exchange(scale.unpaired, {});
  std::vector<std::string> lonely;
  std::vector<std::string> zeros;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    const auto& arms = runs[i].arms;
    if (arms[0].empty() ||
        std::all_of(arms.begin() + 1, arms.end(), std::mem_fn(&RunValues::empty))) {
      lonely.push_back(describe_metric(metrics[i]));
    } else if (std::ranges::none_of(arms, has_no_ratio)) {
      history.design.metrics.push_back(metrics[i]);
      scale.unpaired.push_back(std::move(runs[i]));
    } else if (!is_zero_throughout(runs[i]) || metrics[i].name == metrics[0].name) {
      zeros.push_back(describe_metric(metrics[i]));
    }
  }
  std::vector<std::string> reasons;
  if (!lonely.empty()) reasons.push_back("not measured on both sides: " + first_few(lonely));
  if (!zeros.empty())
    reasons.push_back("a value of zero or less has no ratio: " + first_few(zeros));
  // Another metric must not become the primary one unasked.
  if (scale.unpaired.empty() || history.design.metrics[0].name != metrics[0].name) {
    throw base::usage_error(
        fmt::format("there is no {} to compare in {}; {}", metrics[0].name, files,
                    base::join(reasons, "; ")),
        "give files that hold the same benchmarks, or choose another metric with --metric");
  }
  for (const std::string& reason : reasons) scale.caveats.push_back("Left out, as " + reason + ".");
}

}  // namespace assay::experiment
