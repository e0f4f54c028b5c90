// Sums a buffer over all ranks, in one allreduce or in many small ones. Each rank checks the answer
// and prints the median time that a sum took.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

enum { value_count = 4096, chunk_size = 64, max_rounds = 2000 };

// Rounds are limited by time, so that a run stays short on a busy machine.
static const double budget_seconds = 0.03;

static double values[value_count];
static double sums[value_count];
static double seconds[max_rounds];

static double timed_sum(int chunk) {
  const double start = MPI_Wtime();
  for (int first = 0; first < value_count; first += chunk) {
    MPI_Allreduce(values + first, sums + first, chunk, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Wtime() - start;
}

// Rank r holds r + i at index i. Sums of whole numbers this small are exact.
static void check_sums(int rank, int ranks) {
  for (int i = 0; i < value_count; ++i) {
    const double expected = (double)ranks * i + (double)ranks * (ranks - 1) / 2;
    if (sums[i] != expected) {
      fprintf(stderr, "rank %d: sum %d is %g, not %g\n", rank, i, sums[i], expected);
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
}

static int ascending(const void* left, const void* right) {
  const double a = *(const double*)left;
  const double b = *(const double*)right;
  return (a > b) - (a < b);
}

static double median_seconds(int chunk, int rank, int ranks) {
  timed_sum(value_count);  // The first sum also sets up connections.
  const double deadline = MPI_Wtime() + budget_seconds;
  int rounds = 0;
  for (int go_on = 1; go_on;) {
    seconds[rounds++] = timed_sum(chunk);
    check_sums(rank, ranks);
    memset(sums, 0, sizeof sums);
    // The ranks agree on when to stop, which also lines them up for the next round.
    go_on = rounds < max_rounds && MPI_Wtime() < deadline;
    MPI_Allreduce(MPI_IN_PLACE, &go_on, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  }
  qsort(seconds, (size_t)rounds, sizeof *seconds, ascending);
  return (seconds[(rounds - 1) / 2] + seconds[rounds / 2]) / 2;
}

int main(int argc, char** argv) {
  if (argc != 2 || (strcmp(argv[1], "single") != 0 && strcmp(argv[1], "chunked") != 0)) {
    fprintf(stderr, "usage: %s single|chunked\n", argv[0]);
    return 2;
  }
  const int chunk = strcmp(argv[1], "single") == 0 ? value_count : chunk_size;

  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int i = 0; i < value_count; ++i) values[i] = rank + i;

  const double median = median_seconds(chunk, rank, ranks);
  printf("rank %d of %d: allreduce %.3f us\n", rank, ranks, median * 1e6);
  MPI_Finalize();
  return 0;
}
