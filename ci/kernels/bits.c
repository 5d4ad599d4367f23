/* Xorshift, then a reversal and a count of the bits. */
static unsigned long exchange(unsigned long x, unsigned long mask, unsigned long width) {
  return (x >> width & mask) | (x & mask) << width;
}

long kernel(long rounds) {
  unsigned long x = 88172645463325252, sum = 0;
  for (long i = 0; i < rounds * 2048; i++) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
    unsigned long r = exchange(x, 0x5555555555555555, 1);
    r = exchange(exchange(r, 0x3333333333333333, 2), 0x0f0f0f0f0f0f0f0f, 4);
    r = __builtin_bswap64(r);
    sum += (r << 9 | r >> 55) ^ __builtin_ctzl(x | 1ul << 63);
  }
  return sum;
}
