// The allreduce example, with a pause before MPI_Finalize. Over UCX's TCP, MPICH 4.0 hangs there if
// one rank begins while another is still in its last call: the first goes on to a PMI barrier, and
// never acknowledges the other's flush.

#include <poll.h>

#include "../../examples/allreduce/allreduce.c"  // NOLINT(bugprone-suspicious-include)

int MPI_Finalize(void) {
  poll(NULL, 0, 200);
  return PMPI_Finalize();
}
