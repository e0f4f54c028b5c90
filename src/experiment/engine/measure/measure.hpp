#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "experiment/engine/lane.hpp"
#include "experiment/engine/measure/answers.hpp"
#include "experiment/engine/measure/table_meter.hpp"
#include "launch/log.hpp"
#include "launch/outcome.hpp"
#include "readers/scan.hpp"

namespace assay::experiment {

/// Turns a run's outcome into its samples, or into the reason why it has none.
class Meter {
 public:
  /// A pattern that does not compile is a usage error.
  explicit Meter(const Spec& spec);

  /// Before a run in `folder`.
  ResultFiles result_files(const std::filesystem::path& folder) const;

  /// `design` is the journal's. A workload's figure of merit is left out.
  /// `run_name` is for messages: "b, in pair 3". A number that cannot be a sample is thrown.
  RunResult measure(const Design& design, const launch::Outcome& outcome, const ResultFiles& files,
                    launch::Log& log, const std::string& run_name) const;

  /// Names the benchmark reader that suits a run's output, if the user may be missing it.
  std::optional<std::string> advice(const Turn& turn, const RunResult& result,
                                    const launch::Outcome& outcome, const launch::Log& log) const;

 private:
  std::optional<TableFault> add_table(const Design& design, const std::string& metric,
                                      const launch::Outcome& outcome, const ResultFiles& files,
                                      launch::Log& log, RunResult& result) const;

  std::span<const base::RankTurn> ranks_of(const launch::Outcome& outcome) const;
  RunResult with_answers(RunResult result, const launch::Outcome& outcome) const;

  const Spec& spec_;
  std::vector<TableSource> tables_;
  readers::Scanner scanner_;
  AnswerReader answers_;
};

}  // namespace assay::experiment
