// usage: replay TABLE SETTING
// Stands in for a kernel: prints the time that the line "SETTING:TIME" of TABLE records, with 5%
// log-normal noise. A setting with no time fails.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

int main(int argc, char** argv) {
  static char table[1 << 22];
  static char key[4096];
  FILE* file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (file == NULL || fread(table, 1, sizeof table - 1, file) == 0 || fclose(file) != 0) return 2;
  snprintf(key, sizeof key, "\n%s:", argv[2]);
  const char* line = strstr(table, key);
  const double time = line == NULL ? 0 : strtod(line + strlen(key), NULL);
  uint32_t draws[2];
  if (time <= 0 || getrandom(draws, sizeof draws, 0) != sizeof draws) return 1;
  const double normal =
      sqrt(-2 * log((draws[0] + 0.5) / 0x1p32)) * cos(2 * M_PI * (draws[1] + 0.5) / 0x1p32);
  printf("time %.6g ms\n", time * exp(0.05 * normal));
  return 0;
}
