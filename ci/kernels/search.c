/* Binary searches, with a checked index. */
#include <stdlib.h>

static long keys[4000];

long kernel(long rounds) {
  unsigned long seed = 1;
  long sum = 0;
  for (long i = 0; i < 4000; i++) keys[i] = i * i;
  for (long round = 0; round < rounds * 64; round++) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    long wanted = (seed >> 33) % 16000000;
    unsigned long low = 0, high = 4000;
    while (low < high) {
      unsigned long middle = (low + high) / 2;
      if (middle >= 4000) abort();
      if (keys[middle] < wanted) low = middle + 1; else high = middle;
    }
    sum += low;
  }
  return sum;
}
