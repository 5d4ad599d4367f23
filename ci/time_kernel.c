/* Prints a kernel's result and the CPU seconds that it took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

long kernel(long rounds);

int main(int argc, char **argv) {
  struct timespec start, end;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start);
  long result = kernel(atol(argv[1]));
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end);
  printf("%ld %.9f\n", result, end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
}
