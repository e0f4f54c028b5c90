// Rank 1 never reaches the reduction in which the others wait. With an argument, each rank instead
// writes its pid to `rankN`, and all check reductions until the file of that name exists.
#include <stdio.h>
#include <unistd.h>

#include <mpi.h>

__attribute__((noinline)) void compute_halo(void) {
  for (;;) pause();
}

__attribute__((noinline)) void reduce_until(const char* path, int rank) {
  char name[32];
  snprintf(name, sizeof name, "rank%d", rank);
  FILE* file = fopen(name, "w");
  if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file)) MPI_Abort(MPI_COMM_WORLD, 1);
  long size = 0;
  for (long step = 1, sums[2] = {0, 0}; sums[1] == 0; ++step) {
    const long own[2] = {step, access(path, F_OK) == 0};
    MPI_Allreduce(own, sums, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (step == 1) size = sums[0];
    if (sums[0] != step * size) MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

int main(int count, char** arguments) {
  int rank = 0;
  int sum = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (count > 1) {
    reduce_until(arguments[1], rank);
  } else if (rank == 1) {
    compute_halo();
  }
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d\n", sum);
  return MPI_Finalize();
}
