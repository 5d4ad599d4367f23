/* Build with `tcc -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With tcc version 0.9.27 (x86_64 Linux): status 1: result is 0x7fc00000, and should be 0xffc00000 */
#include <stdio.h>
#include <string.h>

typedef unsigned int u32;
typedef unsigned long u64;
typedef float f32;
typedef f32 any_f32 __attribute__((aligned(1), may_alias));
static inline f32 f32_from_bits(u32 bits) { return *(any_f32 *)&bits; }
static int failed;
static void expect(const char *what, const void *got, u64 size, u64 wanted) {
  u64 bits = 0;
  memcpy(&bits, got, size);
  if (bits != wanted) failed = printf("%s is %#lx, and should be %#lx\n", what, bits, wanted);
}
f32 func0(void);
f32 func0(void)
{
  return ((f32)(-((f32)f32_from_bits(0x7fc00000u))));
}

int main(void) {
  static f32 result;
  result = func0();
  expect("result", &result, 4, 0xffc00000ul);
  return failed != 0;
}
