/* Build with `gcc -O2 -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With gcc (Debian 12.2.0-14+deb12u1) 12.2.0: status 1: result is 0x80000000, and should be 0 */
#include <stdio.h>
#include <string.h>

typedef unsigned long u64;
typedef float f32;
static int failed;
static void expect(const char *what, const void *got, u64 size, u64 wanted) {
  u64 bits = 0;
  memcpy(&bits, got, size);
  if (bits != wanted) failed = printf("%s is %#lx, and should be %#lx\n", what, bits, wanted);
}
f32 func0(u64 v0);
f32 func0(u64 v0)
{
  return (0x0p-149f + ((f32)(-((f32)((f32)(((u64)v0)))))));
}

int main(void) {
  volatile u64 a0 = 0x0ul;
  static f32 result;
  result = func0(a0);
  expect("result", &result, 4, 0x0ul);
  return failed != 0;
}
