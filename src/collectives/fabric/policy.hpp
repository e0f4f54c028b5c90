#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "collectives/fabric/site.hpp"

namespace assay::fabric {

/// `automatic` leaves it to the site's policy.
enum class CollectivesMode : std::uint8_t { automatic, on, off };
inline constexpr std::array<std::string_view, 3> mode_names{"auto", "on", "off"};

struct Decision {
  bool enabled = false;
  int min_nodes = 0;  ///< what libfabric is told: lowered to the job's size where the site permits
  int addresses = 0;
  std::string why;
};

/// The fewest nodes of an eligible job. Absent if it is a share of a system of unknown size.
std::optional<int> threshold(const Policy& policy);

Decision decide(const Policy& policy, int nodes, CollectivesMode mode);

}  // namespace assay::fabric
