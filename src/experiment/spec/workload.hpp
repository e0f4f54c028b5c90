#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"

namespace assay::experiment {

/// What the arms run where they are builds of one application, and not commands. It gives each run
/// its problem, and judges it; its figure of merit is the design's first metric.
class Workload {
 public:
  struct Place {
    std::size_t scale = 0;
    std::size_t arm = 0;
    std::filesystem::path folder;  ///< absolute, and the run's own
  };

  struct Step {
    std::vector<std::string> argv;
    base::Variables variables;
  };

  struct Finding {
    std::optional<double> merit;  ///< absent for a failed run or a wrong answer
    std::string unit;
    std::string why;         ///< there is no merit
    bool disagrees = false;  ///< with another run, so that the arms do not compute the same
    std::optional<std::string> caveat;
  };

  virtual ~Workload() = default;

  /// Fills the folder, and returns what to launch there, in order. The last is measured.
  virtual std::vector<Step> lay_out(const Place& place) const = 0;
  /// The same for a dry run: appends the shell lines that would make and fill it.
  virtual std::vector<Step> describe(const Place& place, std::vector<std::string>& lines) const = 0;
  /// For a run whose ranks ended by themselves, the slowest after `seconds`.
  virtual Finding judge(const Place& place, const std::filesystem::path& output, double seconds,
                        int status) = 0;
};

}  // namespace assay::experiment
