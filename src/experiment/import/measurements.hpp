#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "experiment/import/request.hpp"
#include "experiment/model/history.hpp"

namespace assay::experiment {

/// One run's value of one metric.
struct Measurement {
  const Source* source = nullptr;
  std::uint64_t line = 0;  ///< 0 in a format without lines
  std::size_t arm = 0;
  std::size_t metric = 0;
  double value = 0;                 ///< infinite for a failed run
  std::optional<std::size_t> pair;  ///< absent for a run that was made in none
  std::optional<double> turn;       ///< the runs of a pair ran in this order
};

/// What all formats but the logs come down to. It makes pairs only if every value has one.
class Measurements {
 public:
  /// These give a name's number, and add one that is new. Letter case tells no names apart.
  std::size_t arm(std::string_view name);
  /// A metric without a name takes that of `--metric`. It is better when higher if any use says so.
  std::size_t metric(const Metric& metric);
  std::size_t pair(const Source& source, std::string_view label);

  /// `unit` is a base unit, which all values of a metric must share.
  void add(const Measurement& measurement, std::string_view unit);
  /// Something to say beside every result.
  void caveat(const std::string& text);
  /// Makes the baseline the arm that the names show, such as `old`. See `readers::named_baseline`.
  void prefer_a_named_baseline(bool order_is_chance);

  const std::vector<std::string>& arms() const { return arms_; }

  /// Refuses data in which there is nothing to compare.
  History history(const ImportRequest& request, const std::string& files) const;

 private:
  std::vector<std::size_t> chosen_metrics(const ImportRequest& request) const;
  std::vector<Pair> as_pairs(const std::vector<std::size_t>& metrics) const;
  std::vector<Unpaired> as_unpaired(const std::vector<std::size_t>& metrics) const;

  std::vector<std::string> arms_;
  std::map<std::string, std::size_t, std::less<>> arm_numbers_;  // by exact spelling
  std::map<std::string, std::size_t> folded_arms_;
  std::vector<Metric> metrics_;
  std::vector<std::optional<std::string>> units_;
  std::map<std::pair<std::string, std::string>, std::size_t> metric_numbers_;
  std::map<std::pair<const Source*, std::string>, std::size_t> pair_numbers_;
  std::vector<Measurement> values_;
  std::vector<std::string> caveats_;
};

/// "time of Encode-8", for a message.
std::string describe_metric(const Metric& metric);

/// The metrics of `--metric NAME=REGEX`.
std::vector<Metric> pattern_metrics(const ImportRequest& request);

/// Applies `--higher-is-better`, `--lower-is-better` and `--exact`, and names a metric that has no
/// name.
void mark_imported_metrics(std::vector<Metric>& metrics, const ImportRequest& request);

/// Refuses unpaired runs of an arm that shares no row of the primary metric with the baseline.
void require_shared_rows(const History& history, const std::string& files);

}  // namespace assay::experiment
