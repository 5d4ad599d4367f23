/* Build with `tcc -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With tcc version 0.9.27 (x86_64 Linux): status 1: result is 0xbde0000000000000, and should be 0xbde0000000000001 */
#include <stdio.h>
#include <string.h>

typedef unsigned long u64;
typedef double f64;
static int failed;
static void expect(const char *what, const void *got, u64 size, u64 wanted) {
  u64 bits = 0;
  memcpy(&bits, got, size);
  if (bits != wanted) failed = printf("%s is %#lx, and should be %#lx\n", what, bits, wanted);
}
f64 func0(void);
f64 func0(void)
{
  return ((-0x10000000000000p-21) / 0x1fffffffffffffp11);
}

int main(void) {
  static f64 result;
  result = func0();
  expect("result", &result, 8, 0xbde0000000000001ul);
  return failed != 0;
}
