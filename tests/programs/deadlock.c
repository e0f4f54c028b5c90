// usage: deadlock RANK
// That rank stays in compute_halo while the others wait for it, until the file `go` exists. Each
// rank first adds a line to the file `ready`.

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <mpi.h>

__attribute__((noinline)) void compute_halo(void) {
  while (access("go", F_OK) != 0) usleep(100000);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  FILE* ready = fopen("ready", "a");
  if (argc != 2 || ready == NULL || fputs("ready\n", ready) < 0 || fclose(ready) != 0) return 2;
  if (rank == atoi(argv[1])) compute_halo();
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("sum %d\n", sum);
  usleep(200000);  // see lab/patient.c
  MPI_Finalize();
  return 0;
}
