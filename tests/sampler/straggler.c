// Rank 1 never reaches the reduction in which the others wait.
#include <stdio.h>
#include <unistd.h>

#include <mpi.h>

__attribute__((noinline)) void compute_halo(void) {
  for (;;) pause();
}

int main(int count, char** arguments) {
  int rank = 0;
  int sum = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) compute_halo();
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d\n", sum);
  return MPI_Finalize();
}
