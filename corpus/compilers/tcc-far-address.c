/* Build with `tcc -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With tcc version 0.9.27 (x86_64 Linux): status 1: tcc: error: internal error: relocation failed */
#include <stdio.h>
#include <string.h>

typedef unsigned char u8;
typedef unsigned long u64;
static int failed;
static void expect(const char *what, const void *got, u64 size, u64 wanted) {
  u64 bits = 0;
  memcpy(&bits, got, size);
  if (bits != wanted) failed = printf("%s is %#lx, and should be %#lx\n", what, bits, wanted);
}
static void expect_bytes(const char *what, const u8 *got, u64 size, const char *wanted) {
  if (memcmp(got, wanted, size)) failed = printf("%s has wrong bytes\n", what);
}
static u8 data2[1];
static u64 func0(void);
static u64 func0(void)
{
  return ((u64)data2 + 0x7ffffffful);
}

int main(void) {
  static u64 result;
  result = func0();
  expect("result", &result, 8, (u64)data2 + 0x7ffffffful);
  expect_bytes("data2 + 0", data2 + 0, 1, "\x00");
  return failed != 0;
}
