// An MPI program that goes wrong on request: `faults none|abort|abort-unheard|hang`.

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <mpi.h>

static void flood_and_abort(int rank, int stops_parent) {
  for (int line = 0; line < 50000; ++line)
    printf("rank %d: step %06d of a long calculation\n", rank, line);
  fflush(stdout);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 1) return;
  if (stops_parent) kill(getppid(), SIGSTOP);
  fputs("the mesh has a negative volume\n", stderr);
  MPI_Abort(MPI_COMM_WORLD, 9);
}

static void hang(void) {
  FILE* pids = fopen("pids", "a");
  if (pids != NULL) {
    fprintf(pids, "%d\n", (int)getpid());
    fclose(pids);
  }
  for (;;) pause();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* fault = argc > 1 ? argv[1] : "none";
  if (strcmp(fault, "abort") == 0) flood_and_abort(rank, 0);
  if (strcmp(fault, "abort-unheard") == 0) flood_and_abort(rank, 1);
  if (strcmp(fault, "hang") == 0) hang();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
