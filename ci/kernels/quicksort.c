/* Hoare's quicksort of random numbers. */
static int items[20000];

static void sort(long low, long high) {
  while (low < high) {
    int pivot = items[(low + high) / 2];
    long i = low, j = high;
    while (i <= j) {
      while (items[i] < pivot) i++;
      while (items[j] > pivot) j--;
      if (i <= j) {
        int held = items[i];
        items[i++] = items[j];
        items[j--] = held;
      }
    }
    sort(low, j);
    low = i;
  }
}

long kernel(long rounds) {
  unsigned seed = 1;
  long sum = 0;
  for (long round = 0; round < rounds / 256; round++) {
    for (long i = 0; i < 20000; i++) items[i] = seed = seed * 1664525 + 1013904223;
    sort(0, 19999);
    sum += items[round % 20000];
  }
  return sum;
}
