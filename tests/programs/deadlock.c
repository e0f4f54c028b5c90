// usage: deadlock RANK
// That rank stays in compute_halo while the others wait for it, until the file `go` exists. Each
// rank adds a line to the file `ready` once it is in its place.

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include <mpi.h>

static void say_ready(int unused) {
  (void)unused;
  const int file = open("ready", O_WRONLY | O_CREAT | O_APPEND, 0666);
  if (write(file, "ready\n", 6) != 6) _exit(2);
  close(file);
}

__attribute__((noinline)) void compute_halo(void) {
  say_ready(0);
  while (access("go", F_OK) != 0) usleep(100000);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 2) return 2;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == atoi(argv[1])) {
    compute_halo();
  } else {
    // Both MPIs spin while they wait, so this much CPU time can only pass in the call below.
    const struct itimerval spun = {.it_value = {.tv_usec = 30000}};
    signal(SIGPROF, say_ready);
    setitimer(ITIMER_PROF, &spun, NULL);
  }
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("sum %d\n", sum);
  fflush(stdout);
  usleep(200000);  // see lab/patient.c
  MPI_Finalize();
  return 0;
}
