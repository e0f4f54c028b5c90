#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/id_set.hpp"
#include "launch/outcome.hpp"
#include "placement/plan.hpp"

namespace assay::launch {

enum class Finding : std::uint8_t { verified, mismatch, unverified };
inline constexpr std::array<std::string_view, 3> finding_names{"verified", "mismatch",
                                                               "unverified"};

/// Expected against observed. Ranks that are alike but for their host share one.
struct RankAudit {
  int local = 0;
  base::IdSet planned_cpus;  ///< empty when unbound
  base::IdSet observed_cpus;
  std::string gpu;  ///< the entry that the rank was given; empty for none
  /// Where it held contexts: a GPU's entry if the node's shape has it, else its UUID or bus id.
  std::vector<std::string> observed_gpus;
  Finding finding = Finding::unverified;
  std::string reason;  ///< unless verified; it names no rank or host

  auto operator<=>(const RankAudit&) const = default;
};

struct Audit {
  std::vector<RankAudit> kinds;
  std::vector<std::uint32_t> kind_of_rank;  ///< indices into `kinds`
  /// Set on a mismatch: "ranks 0-1 share GPU 0 of node1; rank 3 ran on CPUs 0-7, not 3", bounded.
  std::optional<std::string> mismatch;
};

/// `outcome` is of an inspected run, on `nodes`. A pure function.
Audit audit(const Outcome& outcome, const placement::Plan& plan,
            const std::vector<placement::NodeShape>& nodes);

/// One line: "6 of 8 ranks verified; 2 unverified: no GPU context was seen".
std::string summary_of(const Audit& audit);

}  // namespace assay::launch
