#include "debug/mpir.hpp"

#include <sys/prctl.h>

#include <optional>
#include <vector>

#include "base/file.hpp"
#include "debug/mpir_symbols.hpp"
#include "proctable/mpir_table.hpp"

namespace assay::debug {

void publish_table(const proctable::Table& table) {
  static std::optional<proctable::Table> strings;
  static std::vector<MPIR_PROCDESC> entries;
  MPIR_proctable_size = 0;
  strings = table;
  entries = proctable::mpir_table<MPIR_PROCDESC>(table);
  MPIR_proctable = entries.data();
  MPIR_proctable_size = table.size();
  MPIR_debug_state = MPIR_DEBUG_SPAWNED;
}

void announce_spawned() {
  MPIR_debug_state = MPIR_DEBUG_SPAWNED;
  MPIR_Breakpoint();
}

void announce_abort(const std::string& reason) {
  static std::string kept;
  kept = reason;
  MPIR_debug_abort_string = kept.c_str();
  MPIR_debug_state = MPIR_DEBUG_ABORTING;
  MPIR_Breakpoint();
}

bool tool_has_announced_itself() { return MPIR_being_debugged != 0; }

bool is_traced() {
  const std::string status = base::read_if_present("/proc/self/status");
  return status.find("TracerPid:") != std::string::npos &&
         status.find("TracerPid:\t0\n") == std::string::npos;
}

void admit_tools() { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); }

}  // namespace assay::debug
