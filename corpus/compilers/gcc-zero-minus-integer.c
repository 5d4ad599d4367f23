/* Build with `gcc -O2 -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With gcc (Debian 12.2.0-14+deb12u1) 12.2.0: status 1: result is 0x8000000000000000, and should be 0 */
#include <stdio.h>
#include <string.h>

typedef unsigned char u8;
typedef unsigned long u64;
typedef double f64;
static int failed;
static void expect(const char *what, const void *got, u64 size, u64 wanted) {
  u64 bits = 0;
  memcpy(&bits, got, size);
  if (bits != wanted) failed = printf("%s is %#lx, and should be %#lx\n", what, bits, wanted);
}
f64 func0(u8 v0);
f64 func0(u8 v0)
{
  return (0x0p-1074 - ((f64)(((u8)v0))));
}

int main(void) {
  volatile u8 a0 = 0x0u;
  static f64 result;
  result = func0(a0);
  expect("result", &result, 8, 0x0ul);
  return failed != 0;
}
