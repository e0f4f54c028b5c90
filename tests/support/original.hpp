#pragma once

#include "support/assay.hpp"

// For tests of --from-env.
namespace assay::test {

/// Stands in for rccl-tests' program. Rank r takes 80r µs with the toggle on, and 90r with it off.
inline const std::string all_gather_stand_in = R"sh(
echo "$* $NCCL_SOCKET_IFNAME ib=$NCCL_IB_DISABLE $LD_LIBRARY_PATH" >>"$(dirname "$0")/calls"
[ "$NCCL_DEBUG $NCCL_DEBUG_SUBSYS" = "INFO BOOTSTRAP" ] || exit 0
echo "$(hostname):$$:$$ [0] NCCL INFO Bootstrap timings total" \
  "0.000$((9 - ${NCCL_BOOTSTRAP_BIDIR_ALLGATHER:-1}))0$ASSAY_RANK (create 0.000028," \
  "send 0.000125, recv 0.000242, ring 0.000083, delay 0.000000)")sh";

/// The runs that the original's rule counts in a log: `=== iter` blocks of `expected` samples.
inline int complete_blocks(const std::string& log, std::string_view sample, int expected) {
  int blocks = 0;
  std::optional<int> samples;
  const std::string closed = log + "===";
  for (const std::string_view line : base::split(closed, '\n')) {
    if (line.starts_with("===")) {
      if (samples == expected) ++blocks;
      samples = line.starts_with("=== iter") ? std::optional(0) : std::nullopt;
    } else if (samples && line.find(sample) != std::string_view::npos) {
      ++*samples;
    }
  }
  return blocks;
}

}  // namespace assay::test
