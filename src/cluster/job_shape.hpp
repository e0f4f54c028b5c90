#pragma once

#include <string_view>
#include <vector>

#include "cluster/scheduler.hpp"

namespace assay::cluster {

/// Joins the parts that hold equal amounts, in the order in which they first appear. `identity` is
/// whatever tells this job, with these very CPUs and GPUs, from any other.
JobShape job_shape(const std::vector<AlikeNodes>& parts, std::string_view identity);

}  // namespace assay::cluster
