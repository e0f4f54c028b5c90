#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cluster/scheduler.hpp"

namespace assay::cluster::flux {

/// What a resource set (RFC 20) holds, under the names that `by_rank` gives its broker ranks.
/// `owner` tells its job or instance from others. Flux has no slots. Nothing if it cannot be read.
std::optional<JobShape> parse_shape(std::string_view resources, const std::vector<Node>& by_rank,
                                    std::string_view owner);

}  // namespace assay::cluster::flux
