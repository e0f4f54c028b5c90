#pragma once

#include <vector>

#include "experiment/view/present.hpp"

namespace assay::cli {

/// Exit::gate, with a word on why, if a primary result trips `--fail-if`; Exit::unfinished if one
/// may hide a regression; otherwise 0.
/// A gate that passes only for want of evidence says so.
int gate_status(const experiment::History& history, const std::vector<experiment::Result>& results);

}  // namespace assay::cli
