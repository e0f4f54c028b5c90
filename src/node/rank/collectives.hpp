#pragma once

#include <array>

#include "base/command.hpp"
#include "node/rank/instructions.hpp"
#include "node/rank/records.hpp"

// The variables with which libfabric finds its hardware collectives.
namespace assay::rank {

inline constexpr const char* collectives_token = "FI_CXI_COLL_MCAST_TOKEN";
inline constexpr const char* collectives_job = "FI_CXI_COLL_JOB_ID";
inline constexpr const char* collectives_min_nodes = "FI_CXI_HWCOLL_MIN_NODES";

/// They describe one reservation, so they are taken, replaced and removed together.
inline constexpr std::array collectives_names{collectives_token,
                                              collectives_job,
                                              collectives_min_nodes,
                                              "FI_CXI_COLL_JOB_STEP_ID",
                                              "FI_CXI_COLL_FABRIC_MGR_URL",
                                              "FI_CXI_COLL_FABRIC_MGR_CACERT",
                                              "FI_CXI_HWCOLL_ADDRS_PER_JOB"};

/// Those that `command` would see; none unless the token is among them.
base::Variables collectives_of(const base::Command& command);

/// Sets or removes them in this process. What the launcher had set, `launchers`, beats Assay's own.
void take_collectives(const Instructions& instructions, const base::Variables& launchers);

/// For the start record: which reservation this process has, if any. Never the token.
Fields collectives_fields();

}  // namespace assay::rank
