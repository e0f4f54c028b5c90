#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/command.hpp"

// The variables that say which GPUs a process sees. `assay-rank` compiles this in, so it uses no
// library.
namespace assay::placement {

enum class Vendor : std::uint8_t { nvidia, amd, intel };
inline constexpr std::array<std::string_view, 3> vendor_names{"nvidia", "amd", "intel"};

/// The entries that the vendor's runtime would end up with, as its first filter names them.
/// Nothing if no variable restricts it; empty if it sees no GPU.
std::optional<std::vector<std::string>> visible_entries(Vendor vendor,
                                                        const base::Variables& environment);

/// Whether a list of the vendor's own is set. AMD obeys CUDA's too, which does not count here.
bool is_named(Vendor vendor, const base::Variables& environment);

/// Whether Intel's entries are `CARD` and `CARD.TILE`, rather than a number for each tile.
bool intel_entries_name_cards(const base::Variables& environment);

/// The changes after which the runtime sees exactly `entries`, filtered once.
base::Variables make_visible(Vendor vendor, const std::vector<std::string>& entries,
                             const base::Variables& environment);

}  // namespace assay::placement
