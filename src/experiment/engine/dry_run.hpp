#pragma once

#include <string>
#include <vector>

#include "experiment/engine/arms.hpp"
#include "launch/dry_run_allocation.hpp"

namespace assay::experiment {

/// The shell lines of one pair at each scale. Nothing is run or made; a scheduler is only asked.
std::vector<std::string> dry_run(const Spec& spec);

struct PointLines {
  std::vector<std::string> all;
  std::string measured;
};

/// The same for one run of each point of a study, whose folder would be `results`.
std::vector<PointLines> dry_run_study(Spec spec, const std::filesystem::path& results);

}  // namespace assay::experiment
