#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "experiment/store/recorder.hpp"

namespace assay::experiment {

/// Which run of an experiment this is.
struct Turn {
  std::size_t arm = 0;
  std::optional<std::uint64_t> attempt;  ///< absent in the warm-up
};

struct RunResult {
  Run run;
  /// An outside cause that broke the run, so that it says nothing about its arm.
  std::optional<std::string> outside_cause;
  /// Set when the failure looks like a mistake in the spec, such as a pattern that matched nothing.
  /// It ends the experiment unless the arm has run well before.
  std::optional<std::string> fix_for_spec;
  /// Set when the arms do not compute the same, which ends the scale without a verdict.
  std::optional<std::string> disagreement;
  /// The metrics that `run` has values for, if it shows tables' rows or that some are rates.
  std::vector<Metric> learnt;
  std::vector<std::string> answer;  ///< what `--same` found
};

/// Carries out the runs of one scale.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Called before the warm-up and before each pair's coin is flipped, with how long the runs up to
  /// the end of that pair may take. True if they will be on fresh nodes, which need a warm-up.
  virtual bool make_ready(std::optional<base::Seconds> needed) = 0;
  virtual RunResult run(const Turn& turn) = 0;
  /// Called after a pair's last run. Returns an outside cause for which it must not count.
  virtual std::optional<std::string> confirm_pair() = 0;
  /// Zero where nodes cost nothing.
  virtual int nodes_paid_for() const { return 0; }
};

/// `arms` in the order that the coin gives them. A function of its arguments alone.
std::vector<std::size_t> coin_order(std::vector<std::size_t> arms, std::uint64_t seed,
                                    std::size_t scale, std::uint64_t attempt);

bool needs_pairs(const Design& design, const StopRule& rule, const ScaleHistory& scale);

/// Warms up, then runs pairs until the stop rule is met. What ends it sooner is recorded, and
/// thrown.
void run_scale(const Spec& spec, std::size_t scale, Runner& runner, Recorder& recorder);

}  // namespace assay::experiment
