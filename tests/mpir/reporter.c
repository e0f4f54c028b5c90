// Each rank says that it has reached main, then who it is, and waits for the file `go`.

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include <mpi.h>

static void append(const char* name, const char* line) {
  FILE* file = fopen(name, "a");
  if (file == NULL || fputs(line, file) < 0 || fclose(file) != 0) _exit(1);
}

int main(int argc, char** argv) {
  append("entered", "main\n");
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char host[256] = "";
  char program[PATH_MAX] = "";
  if (gethostname(host, sizeof host - 1) != 0) return 1;
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return 1;
  char line[sizeof host + sizeof program + 64];
  snprintf(line, sizeof line, "%d %s %d %s\n", rank, host, (int)getpid(), program);
  append("reports", line);
  while (access("go", F_OK) != 0) usleep(20000);
  MPI_Finalize();
  append("finished", "rank\n");
  return 0;
}
