// Built apart, unoptimised and with debug information in every build, and therefore kept tiny.

#include "debug/mpir_symbols.hpp"

// NOLINTBEGIN(readability-identifier-naming)
MPIR_PROCDESC* MPIR_proctable = nullptr;
int MPIR_proctable_size = 0;
volatile int MPIR_debug_state = MPIR_NULL;
volatile int MPIR_being_debugged = 0;
const char* MPIR_debug_abort_string = nullptr;

int MPIR_i_am_starter = 1;
int MPIR_partial_attach_ok = 1;
int MPIR_acquired_pre_main = 1;
int MPIR_force_to_main = 1;

[[gnu::noinline]] void MPIR_Breakpoint() { asm volatile("" ::: "memory"); }
// NOLINTEND(readability-identifier-naming)

// Clang leaves out the members of a type that is only pointed to.
[[gnu::used]] const MPIR_PROCDESC entry_for_debug_information{};
