/* Backtracking over bit masks. */
static long place(unsigned all, unsigned columns, unsigned left, unsigned right) {
  if (columns == all) return 1;
  long count = 0;
  for (unsigned open = all & ~(columns | left | right); open; open &= open - 1) {
    unsigned bit = open & -open;
    count += place(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
  }
  return count;
}

long kernel(long rounds) {
  long sum = 0;
  for (long round = 0; round < rounds / 512; round++) sum += place(0x7ff >> (round & 1), 0, 0, 0);
  return sum;
}
