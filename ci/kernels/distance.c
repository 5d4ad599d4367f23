/* Edit distance, by one row of the table. */
static unsigned char left[200], right[200];
static int row[201];

static int least(int a, int b) { return a < b ? a : b; }

long kernel(long rounds) {
  unsigned seed = 7;
  long total = 0;
  for (long round = 0; round < rounds / 16; round++) {
    for (long i = 0; i < 200; i++) {
      seed = seed * 1664525 + 1013904223;
      left[i] = seed >> 30, right[i] = seed >> 20 & 3, row[i + 1] = i + 1;
    }
    for (long i = 0; i < 200; i++) {
      int diagonal = i;
      row[0] = i + 1;
      for (long j = 0; j < 200; j++) {
        int above = row[j + 1];
        row[j + 1] = least(least(above, row[j]) + 1, diagonal + (left[i] != right[j]));
        diagonal = above;
      }
    }
    total += row[200];
  }
  return total;
}
