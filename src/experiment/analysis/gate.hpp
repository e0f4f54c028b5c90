#pragma once

#include "experiment/analysis/analysis.hpp"
#include "experiment/analysis/holds.hpp"

namespace assay::experiment {

/// Says what `--fail-if` makes of a primary result that has its verdict. `alpha` is its share of
/// the error rate.
void apply_gate(Result& result, const History& history, const stats::Judgement& judgement,
                const Doubts& doubts, double alpha);

}  // namespace assay::experiment
