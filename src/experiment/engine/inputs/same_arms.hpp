#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "experiment/engine/inputs/reading.hpp"

// Arms that were written to differ, and do not.
namespace assay::experiment {

/// Refuses those that can be told without running. Returns a label for arms typed the same.
std::vector<std::string> check_arms_differ(const Spec& spec, const ReadyArms& arms);

/// Refuses two arms that ran one program on the same inputs. Returns a label where they may yet
/// differ, as by the program's name.
std::optional<std::string> check_runs_differ(const Spec& spec, const ReadyArms& arms,
                                             const std::array<std::size_t, 2>& which,
                                             const std::array<const Reading*, 2>& readings);

}  // namespace assay::experiment
