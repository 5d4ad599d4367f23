/* Products of square matrices of doubles. */
static double a[3600], b[3600], c[3600];

static void multiply(double *out, const double *x, const double *y, long n) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double sum = 0;
      for (long k = 0; k < n; k++) sum += x[i * n + k] * y[k * n + j];
      out[i * n + j] = sum;
    }
}

long kernel(long rounds) {
  long total = 0;
  for (long i = 0; i < 3600; i++) a[i] = i % 7, b[i] = i % 11;
  for (long round = 0; round < rounds / 32; round++) {
    multiply(c, a, b, 60 - round % 2);
    total += (long)c[round % 3000];
  }
  return total;
}
