// The soak's measured program: witness ARM LEDGER. Each rank prints a value that no other has, and
// tells the ledger when it began and whether it reached its end. Arm b's values are twice a's.
// While the file LEDGER.VALUE exists the rank goes on, so that it ends only if it is ended.

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#ifndef WITHOUT_MPI
#include <mpi.h>
#endif

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  const unsigned long long unit = 1000000000000;
  unsigned long long value = 0;
  char host[256] = "";
  char hold[4096];
  if (argc != 3 || getrandom(&value, sizeof value, 0) != sizeof value) return 2;
  const int ledger = open(argv[2], O_WRONLY | O_APPEND);
  if (ledger < 0 || gethostname(host, sizeof host - 1) != 0) return 2;
  value = (unit + value % (unit / 10)) * (argv[1][0] == 'b' ? 2 : 1);
  dprintf(ledger, "began %llu %.6f %s %s\n", value, now(), argv[1], host);

#ifndef WITHOUT_MPI
  unsigned long long sum = 0;
  MPI_Init(&argc, &argv);
  MPI_Allreduce(&value, &sum, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
  dprintf(ledger, "met %llu %llu\n", value, sum);
#endif
  // The sample comes first, so that a run which is cut short has one that must never count.
  printf("t=%llu\n", value);
  fflush(stdout);
  poll(NULL, 0, 500);
  snprintf(hold, sizeof hold, "%s.%llu", argv[2], value);
  while (access(hold, F_OK) == 0) {
    dprintf(ledger, "lives %llu %.6f\n", value, now());
    poll(NULL, 0, 200);
  }
#ifndef WITHOUT_MPI
  MPI_Finalize();
#endif
  dprintf(ledger, "ended %llu %.6f\n", value, now());
  return 0;
}
