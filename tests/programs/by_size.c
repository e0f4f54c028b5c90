// Prints a table of sizes as osu_allreduce does, but each "latency" tells which algorithm the MPI
// really used, by the pieces that reach our own operation: whole messages cost 100 while they are
// small and 400 when large, and parts of a message the other way round.

#include <stdio.h>
#include <unistd.h>

#include <mpi.h>

static int longest;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void note_length(void* in, void* out, int* length, MPI_Datatype* type) {
  (void)in, (void)out, (void)type;
  if (*length > longest) longest = *length;
}

int main(int argc, char** argv) {
  static int data[2][1024];
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Op operation = MPI_OP_NULL;
  MPI_Op_create(note_length, 1, &operation);
  if (rank == 0) printf("# OSU MPI Allreduce Latency Test v7.0\n# Size       Avg Latency(us)\n");
  for (int count = 16; count <= 1024; count *= 4) {
    longest = 0;
    MPI_Allreduce(data[0], data[1], count, MPI_INT, operation, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    const double latency = (longest == count) == (count < 256) ? 100 : 400;
    if (rank == 0) printf("%-10d %.3f\n", 4 * count, latency + 0.001 * (getpid() % 997));
  }
  MPI_Finalize();
  return 0;
}
