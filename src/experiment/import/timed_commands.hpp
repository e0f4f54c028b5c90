#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiment/import/request.hpp"

// Which of hyperfine's results are compared with which.
namespace assay::experiment {

struct TimedCommand {
  std::string command;
  std::map<std::string, std::string> parameters;
  std::vector<double> times;
  std::vector<double> memory;  // empty, or one for each time
  std::string arm;
  std::string row;  // empty for none
};

/// Fills in `arm` and `row`. `files` has the results of each source, and `arms` is `--arms`.
void find_arms_and_rows(std::vector<std::vector<TimedCommand>>& files,
                        const std::vector<Source>& sources, const std::optional<base::Value>& arms);

}  // namespace assay::experiment
