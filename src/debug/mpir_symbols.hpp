#pragma once

// The MPIR Process Acquisition Interface 1.1, of the MPI Forum. Tools find these by name, and the
// layout of the table in the debug information of mpir_symbols.cpp.
// NOLINTBEGIN(readability-identifier-naming, modernize-use-using)
extern "C" {

typedef struct MPIR_PROCDESC {
  const char* host_name;
  const char* executable_name;
  int pid;
} MPIR_PROCDESC;

enum : int { MPIR_NULL = 0, MPIR_DEBUG_SPAWNED = 1, MPIR_DEBUG_ABORTING = 2 };

extern MPIR_PROCDESC* MPIR_proctable;
extern int MPIR_proctable_size;
extern volatile int MPIR_debug_state;
extern volatile int MPIR_being_debugged;
extern const char* MPIR_debug_abort_string;

// Only their presence counts.
extern int MPIR_i_am_starter;
extern int MPIR_partial_attach_ok;
extern int MPIR_acquired_pre_main;
extern int MPIR_force_to_main;

void MPIR_Breakpoint();
}
// NOLINTEND(readability-identifier-naming, modernize-use-using)
