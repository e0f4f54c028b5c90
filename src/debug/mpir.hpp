#pragma once

#include <string>

#include "proctable/table.hpp"

// This process as an MPIR starter.
namespace assay::debug {

/// Fills MPIR_proctable, which stays valid until the next call or the end of the process.
void publish_table(const proctable::Table& table);

/// Each sets the state and calls MPIR_Breakpoint, so it returns only when a tool lets it.
void announce_spawned();
void announce_abort(const std::string& reason);

/// Whether a tool has set MPIR_being_debugged.
bool tool_has_announced_itself();
/// Whether any tool traces this process; gdb, unless told to, announces nothing.
bool is_traced();
/// Lets a tool that is not our ancestor attach, under Yama's default rules.
void admit_tools();

}  // namespace assay::debug
