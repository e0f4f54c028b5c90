// A batch whose items need nothing from each other, to show sharding by offset and count:
// item i is the number of Collatz steps from i + 1 down to 1.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// No sequence that starts below this leaves 64 bits.
static const uint64_t most_items = 1000000000;

static int read_count(const char* text, uint64_t* count) {
  char* end = NULL;
  errno = 0;
  *count = strtoull(text, &end, 10);
  return errno == 0 && end != text && *end == '\0' && *count <= most_items;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  uint64_t offset = 0;
  uint64_t count = 0;
  if (argc != 3 || !read_count(argv[1], &offset) || !read_count(argv[2], &count) ||
      offset + count > most_items) {
    fprintf(stderr, "usage: collatz OFFSET COUNT, with a sum of at most %" PRIu64 "\n", most_items);
    return 2;
  }
  const double start = now();
  uint64_t total = 0;
  uint64_t longest = 0;
  for (uint64_t item = offset; item < offset + count; ++item) {
    uint64_t steps = 0;
    for (uint64_t n = item + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    total += steps;
    if (steps > longest) longest = steps;
  }
  const double seconds = now() - start;
  printf("did %" PRIu64 " items from %" PRIu64 "\n", count, offset);
  printf("steps %" PRIu64 "\nlongest %" PRIu64 "\nseconds %.9f\n", total, longest, seconds);
  return 0;
}
