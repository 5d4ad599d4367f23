/* Nothing but calls. */
static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

long kernel(long rounds) {
  long sum = 0;
  for (long round = 0; round < rounds / 64; round++) sum += fibonacci(24 + round % 3);
  return sum;
}
