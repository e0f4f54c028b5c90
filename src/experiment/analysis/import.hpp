#pragma once

#include <filesystem>
#include <vector>

#include "experiment/history.hpp"

namespace assay::experiment {

/// Tables of pairs, read one after the other, as a history of one scale with one metric.
/// `design` gives the statistical settings and that metric; the tables name the arms, unless
/// `design.arms` chooses among them by their own names, or renames them all. Without `replay`
/// every row counts. With it, rows count until `rule` stops, as in a live comparison.
History import_pairs(const std::vector<std::filesystem::path>& files, Design design,
                     const StopRule& rule, bool replay);

}  // namespace assay::experiment
