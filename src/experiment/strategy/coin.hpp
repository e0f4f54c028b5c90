#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace assay::experiment {

/// `arms` in the order that the coin gives them. Stored experiments rest on it, so it never
/// changes.
std::vector<std::size_t> coin_order(std::vector<std::size_t> arms, std::uint64_t seed,
                                    std::size_t scale, std::uint64_t attempt);

}  // namespace assay::experiment
