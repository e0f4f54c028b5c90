#include "experiment/import/measurements.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "readers/names.hpp"
#include "readers/number.hpp"
#include "readers/prefix.hpp"
#include "readers/scan.hpp"
#include "readers/unit.hpp"
#include "report/strings.hpp"

namespace assay::experiment {
namespace {

// Every arm has a list of runs for every metric, so the product of the two is bounded too.
constexpr std::size_t most_imported_arms = 1000;
constexpr std::size_t most_imported_series = 2'000'000;

std::string place_of(const Measurement& value) {
  return value.line == 0 ? value.source->name
                         : fmt::format("{}:{}", value.source->name, value.line);
}

base::Error broken_pair(const Measurement& value, const std::string& cause) {
  return base::usage_error(place_of(value) + ": " + cause,
                           "give each pair one value for each arm, with inf for a failed run; or "
                           "pass --unpaired to judge the runs without their pairs");
}

}  // namespace

std::size_t Measurements::arm(std::string_view name) {
  // Folding is slow, and a long table names an arm in every row.
  if (const auto known = arm_numbers_.find(name); known != arm_numbers_.end()) return known->second;
  const auto [entry, fresh] = folded_arms_.try_emplace(report::folded(name), arms_.size());
  if (fresh) arms_.push_back(base::printable(name));
  return arm_numbers_[std::string(name)] = entry->second;
}

std::size_t Measurements::metric(const Metric& metric) {
  const auto [entry, fresh] = metric_numbers_.try_emplace(
      {base::lower_case(metric.name), metric.row ? metric.row->name : ""}, metrics_.size());
  if (fresh) {
    // Its other rows may have spelt the name otherwise.
    const auto sibling = metric_numbers_.lower_bound({entry->first.first, ""});
    const auto other = sibling == entry ? std::next(entry) : sibling;
    metrics_.push_back(metric);
    units_.emplace_back();
    if (other != metric_numbers_.end() && other->first.first == entry->first.first) {
      metrics_.back().name = metrics_[other->second].name;
    }
  }
  if (metric.higher_is_better) metrics_[entry->second].higher_is_better = true;
  return entry->second;
}

std::size_t Measurements::pair(const Source& source, std::string_view label) {
  return pair_numbers_.try_emplace({&source, std::string(label)}, pair_numbers_.size())
      .first->second;
}

void Measurements::add(const Measurement& measurement, std::string_view unit) {
  if (arms_.size() > most_imported_arms || arms_.size() * metrics_.size() > most_imported_series) {
    throw base::usage_error(
        fmt::format("{}: {} with {} are too many to compare", place_of(measurement),
                    base::counted(arms_.size(), "arm"), base::counted(metrics_.size(), "row")),
        "check what tells the arms apart: --column arm=NAME, or --arms");
  }
  values_.push_back(measurement);
  if (std::isinf(measurement.value)) return;
  std::optional<std::string>& known = units_[measurement.metric];
  if (!known) known = unit;
  const auto factor = readers::factor_between(unit, *known);
  if (!factor) {
    throw base::usage_error(
        fmt::format("{} gives its values {}, but earlier ones are {}", place_of(measurement),
                    readers::describe_unit(readers::excerpt(unit)),
                    readers::describe_unit(readers::excerpt(*known))),
        "give all values of a metric a unit of the same kind, or none; take out of a heading what "
        "is no unit");
  }
  values_.back().value *= *factor;
}

void Measurements::caveat(const std::string& text) {
  if (std::ranges::find(caveats_, text) == caveats_.end()) caveats_.push_back(text);
}

void Measurements::prefer_a_named_baseline(bool order_is_chance) {
  const std::size_t baseline = readers::named_baseline(arms_, order_is_chance);
  if (baseline == 0) return;
  if (!order_is_chance) {
    base::note(
        fmt::format("{} is the baseline, by its name; --names states another", arms_[baseline]));
  }
  const auto renumber = [&](std::size_t& arm) {
    arm = arm == baseline ? 0 : arm + (arm < baseline ? 1 : 0);
  };
  for (Measurement& value : values_) renumber(value.arm);
  for (auto& entry : arm_numbers_) renumber(entry.second);
  for (auto& entry : folded_arms_) renumber(entry.second);
  const auto moved = arms_.begin() + static_cast<std::ptrdiff_t>(baseline);
  std::rotate(arms_.begin(), moved, moved + 1);
}

std::vector<std::size_t> Measurements::chosen_metrics(const ImportRequest& request) const {
  std::vector<std::string_view> names;
  std::map<std::string_view, std::vector<std::size_t>> rows;
  for (std::size_t i = 0; i < metrics_.size(); ++i) {
    if (!rows.contains(metrics_[i].name)) names.emplace_back(metrics_[i].name);
    rows[metrics_[i].name].push_back(i);
  }
  if (rows.contains("") && names.size() > 1) {
    throw base::usage_error("some values name their metric, and others do not",
                            "name it everywhere, or analyze the files one at a time");
  }
  std::vector<std::string_view> wanted;
  for (const base::Value& value : request.metrics) {
    if (!rows.contains("")) {
      wanted.push_back(names[value.index_in(names)]);
    } else if (&value != &request.metrics.front()) {
      throw value.wrong("is a second metric", "the values are of one metric: name only that");
    }
  }
  std::vector<std::size_t> chosen;
  for (const std::string_view name : wanted.empty() ? names : wanted) {
    std::ranges::copy(std::exchange(rows[name], {}), std::back_inserter(chosen));
  }
  return chosen;
}

std::vector<Pair> Measurements::as_pairs(const std::vector<std::size_t>& metrics) const {
  std::vector<std::vector<const Measurement*>> members(pair_numbers_.size());
  for (const Measurement& value : values_) members[value.pair.value_or(0)].push_back(&value);
  std::vector<Pair> pairs;
  for (const auto& values : members) {
    std::map<std::pair<std::size_t, std::size_t>, const Measurement*> cells;
    std::map<std::size_t, double> turns;
    for (const Measurement* value : values) {
      if (!cells.try_emplace({value->arm, value->metric}, value).second) {
        throw broken_pair(*value, "the pair has a second value for " + arms_[value->arm]);
      }
      turns.try_emplace(value->arm, value->turn.value_or(static_cast<double>(value->arm)));
    }
    Pair pair{pairs.size() + 1};
    for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
      Run& run = pair.runs.emplace_back(Run{.arm = arm});
      for (const std::size_t metric : metrics) {
        const auto cell = cells.find({arm, metric});
        if (cell == cells.end()) {
          throw broken_pair(*values.front(),
                            fmt::format("the pair has no {} for {}",
                                        describe_metric(metrics_[metric]), arms_[arm]));
        }
        if (std::isinf(cell->second->value)) {
          run.failure = Failure{.cause = "the table gives inf", .log = place_of(*cell->second)};
        } else {
          run.metrics.push_back(
              readers::summarise({cell->second->value}, units_[metric].value_or("")));
        }
      }
      if (run.failure) run.metrics.clear();
    }
    const auto turn_of = [&](const Run& run) { return turns.at(run.arm); };
    std::ranges::sort(pair.runs, {}, turn_of);
    if (std::ranges::adjacent_find(pair.runs, {}, turn_of) != pair.runs.end()) {
      throw base::usage_error(
          place_of(*values.front()) + ": two runs of the pair have the same order",
          "number them as they ran, or pass --column ignore=order");
    }
    pairs.push_back(std::move(pair));
  }
  return pairs;
}

std::vector<Unpaired> Measurements::as_unpaired(const std::vector<std::size_t>& metrics) const {
  std::vector<Unpaired> all(metrics_.size());
  for (Unpaired& metric : all) metric.arms.resize(arms_.size());
  for (const Measurement& value : values_) {
    all[value.metric].arms[value.arm].push_back(
        std::isinf(value.value) ? std::nullopt : std::optional(value.value));
  }
  std::vector<Unpaired> chosen;
  for (const std::size_t metric : metrics) {
    chosen.push_back(std::move(all[metric]));
    chosen.back().unit = units_[metric].value_or("");
  }
  return chosen;
}

History Measurements::history(const ImportRequest& request, const std::string& files) const {
  if (arms_.size() < 2 || values_.empty()) {
    throw base::usage_error(
        fmt::format("there is nothing to compare in {}: it has {}", files,
                    values_.empty() ? "no runs" : "only the arm " + arms_.front()),
        "give a file for each arm, the baseline first; in a table, --column arm=NAME says which "
        "column names the arms");
  }
  History history{.design = request.design, .rule = request.rule};
  Design& design = history.design;
  design.arms = arms_;
  design.paired =
      std::ranges::all_of(values_, [](const Measurement& value) { return value.pair.has_value(); });
  design.randomised = design.paired && std::ranges::all_of(values_, [](const Measurement& value) {
                        return value.turn.has_value();
                      });
  const std::vector<std::size_t> metrics = chosen_metrics(request);
  for (const std::size_t metric : metrics) design.metrics.push_back(metrics_[metric]);
  mark_imported_metrics(design.metrics, request);
  ScaleHistory& scale = history.scales.emplace_back();
  scale.caveats = caveats_;
  if (design.paired) {
    scale.pairs = as_pairs(metrics);
  } else {
    scale.unpaired = as_unpaired(metrics);
  }
  return history;
}

}  // namespace assay::experiment
