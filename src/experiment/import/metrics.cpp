#include <algorithm>
#include <map>
#include <string_view>

#include <fmt/format.h>

#include "experiment/import/measurements.hpp"
#include "readers/scan.hpp"

namespace assay::experiment {

std::string describe_metric(const Metric& metric) {
  return (metric.name.empty() ? "value" : metric.name) +
         (metric.row ? " of " + metric.row->name : "");
}

std::vector<Metric> pattern_metrics(const ImportRequest& request) {
  std::vector<Metric> metrics;
  for (const base::Value& value : request.metrics) {
    const std::size_t equals = value.text.find('=');
    const std::string name = value.text.substr(0, equals);
    if (equals == std::string::npos || name.empty() ||
        std::ranges::count(metrics, name, &Metric::name) > 0) {
      throw value.wrong("needs a name of its own and a pattern",
                        "write NAME=REGEX, as in 'time=took (\\S+) s'");
    }
    const std::string regex = value.text.substr(equals + 1);
    const readers::Scanner checks_the_groups({{name, regex}}, {});
    metrics.push_back({name, regex});
  }
  return metrics;
}

void mark_imported_metrics(std::vector<Metric>& metrics, const ImportRequest& request) {
  if (metrics.front().name.empty()) {
    // There is one metric, so any name can only mean that one.
    std::string name = "value";
    for (const auto* values :
         {&request.exact, &request.lower_is_better, &request.higher_is_better, &request.metrics}) {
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
  mark(request.lower_is_better, &Metric::lower_is_better);
  mark(request.exact, &Metric::exact);
  for (const base::Value& value : request.lower_is_better) {
    if (std::ranges::count(request.higher_is_better, value.text, &base::Value::text) > 0) {
      throw value.wrong("is given to --higher-is-better too", "keep one of the two");
    }
  }
  for (Metric& metric : metrics) {
    if (metric.lower_is_better) metric.higher_is_better = false;
  }
}

void require_shared_rows(const History& history, const std::string& files) {
  const Design& design = history.design;
  for (std::size_t arm = 1; arm < design.arms.size(); ++arm) {
    bool shared = false;
    std::map<std::size_t, std::string> examples;
    for (std::size_t i = 0; i < design.metrics.size() && is_primary(design, i); ++i) {
      const auto& runs = history.scales.at(0).unpaired[i].arms;
      shared = shared || (!runs[0].empty() && !runs[arm].empty());
      for (const std::size_t each : {std::size_t{0}, arm}) {
        if (runs[each].empty() || !design.metrics[i].row) continue;
        examples.try_emplace(
            each, fmt::format("; {} has {}", design.arms[each], design.metrics[i].row->name));
      }
    }
    if (shared) continue;
    throw base::usage_error(
        fmt::format(
            "there is nothing to compare in {}: {} and {} have no {} of the same benchmark{}{}",
            files, design.arms[0], design.arms[arm], design.metrics[0].name, examples[0],
            examples[arm]),
        "give each arm runs of the same benchmarks; --names chooses the arms, and --metric the "
        "metric");
  }
}

}  // namespace assay::experiment
