#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/fabric/site.hpp"
#include "collectives/reclaim/job_fate.hpp"

namespace assay::reclaim {

enum class Outcome : std::uint8_t { kept, freed, would_free, failed };
inline constexpr std::array<std::string_view, 4> outcome_names{"kept", "freed", "would-free",
                                                               "failed"};
inline constexpr std::array<std::string_view, 3> fate_names{"active", "gone", "unknown"};

struct Swept {
  std::string job;
  Finding finding;
  Outcome outcome = Outcome::kept;
};

struct Orders {
  SchedulerKind scheduler = SchedulerKind::local;
  bool dry_run = false;
  std::vector<std::string> assumed_gone;  ///< counts only where the job's fate is unknown
};

/// Frees this cluster's reservations whose jobs are proven gone. Throws, with nothing freed, if
/// the fabric manager or the scheduler cannot be asked.
std::vector<Swept> sweep(const fabric::Access& access, const Orders& orders);

}  // namespace assay::reclaim
