// usage: paced MILLISECONDS SPREAD
// An MPI program whose true cost is known. The ranks compute for a CPU time that rank 0 draws from
// a bell curve of that mean and standard deviation, and sum their results after each quarter of it.

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#include <mpi.h>

enum { steps = 4 };

static double cpu_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// The sum of twelve uniform numbers is close to normal, with a variance of 1.
static double standard_normal(void) {
  unsigned short draws[12];
  if (getrandom(draws, sizeof draws, 0) != (ssize_t)sizeof draws) MPI_Abort(MPI_COMM_WORLD, 1);
  double sum = -6;
  for (int i = 0; i < 12; ++i) sum += draws[i] / 65535.0;
  return sum;
}

static double compute_for(double milliseconds) {
  const double end = cpu_milliseconds() + milliseconds;
  double value = 0.3;
  while (cpu_milliseconds() < end) {
    for (int i = 0; i < 1000; ++i) value = 3.9 * value * (1 - value);
  }
  return value;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s MILLISECONDS SPREAD\n", argv[0]);
    return 2;
  }
  MPI_Init(&argc, &argv);
  double work = strtod(argv[1], NULL) + strtod(argv[2], NULL) * standard_normal();
  MPI_Bcast(&work, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  for (int step = 0; step < steps; ++step) {
    double value = compute_for(work / steps);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
