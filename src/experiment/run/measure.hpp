#pragma once

#include <string>

#include "experiment/run/loop.hpp"
#include "launch/log.hpp"
#include "launch/outcome.hpp"
#include "readers/scan.hpp"

namespace assay::experiment {

/// Turns a run's outcome into its samples, or into the reason why it has none.
class Meter {
 public:
  /// A pattern that does not compile is a usage error.
  explicit Meter(const Spec& spec);

  /// A workload's figure of merit is left out.
  /// `run_name` is for messages: "b, in pair 3". A number that cannot be a sample is thrown.
  RunResult measure(const launch::Outcome& outcome, const launch::Log& log,
                    const std::string& run_name) const;

 private:
  const Spec& spec_;
  readers::Scanner scanner_;
};

}  // namespace assay::experiment
