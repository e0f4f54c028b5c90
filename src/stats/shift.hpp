#pragma once

#include <cstdint>
#include <vector>

#include "stats/comparison.hpp"

// Hodges-Lehmann estimates: the median of some n² combinations of values, and the interval that
// leaves out `critical` of them at each end. They are counted, never stored.
//
// Values may be infinite. Two opposite infinities are a tie of ranks, half below everything and
// half above, so failures that cancel never look like a ratio of 1.
namespace assay::stats {

/// Over the means of every two values, and of each with itself.
Interval centre_interval(std::vector<double> values, std::uint64_t critical);

/// Over the differences of every one of `to` from every one of `from`.
Interval shift_interval(std::vector<double> from, std::vector<double> to, std::uint64_t critical);

}  // namespace assay::stats
