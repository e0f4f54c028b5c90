#pragma once

#include <optional>
#include <string>

#include "experiment/analysis/analysis.hpp"

namespace assay::experiment {

/// Why a verdict is held back, if it is, and what would settle it.
std::optional<std::string> hold_sentence(const History& history, const Result& result,
                                         const Ruling& ruling);

}  // namespace assay::experiment
