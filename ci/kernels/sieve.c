/* The sieve of Eratosthenes. A byte holds the last round that crossed its number out. */
static unsigned char crossed[30000];

long kernel(long rounds) {
  long primes = 0;
  for (long round = 1; round <= rounds / 16; round++)
    for (long i = 2; i < 30000; i++)
      if (crossed[i] != (unsigned char)(round % 255 + 1)) {
        primes++;
        for (long j = 2 * i; j < 30000; j += i) crossed[j] = round % 255 + 1;
      }
  return primes;
}
