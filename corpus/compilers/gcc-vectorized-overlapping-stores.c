/* Build with `gcc -O2 -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With gcc (Debian 12.2.0-14+deb12u1) 12.2.0: status 1: data2 + 0 has wrong bytes */
#include <stdio.h>
#include <string.h>

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long u64;
typedef u32 any_u32 __attribute__((aligned(1), may_alias));
static int failed;
static void expect_bytes(const char *what, const u8 *got, u64 size, const char *wanted) {
  if (memcmp(got, wanted, size)) failed = printf("%s has wrong bytes\n", what);
}
u8 data2[24] = {76,162,29,27,146,114,58,250,9,12,168,144};
void func0(void);
void func0(void)
{
  u32 v0 = {0};
  u64 v1 = {0};
  label0:;
  v1 = ((u64)data2 + (u64)v0);
  *(any_u32 *)((v1 + 0xbul)) = 0x0u;
  *(any_u32 *)(v1) = (*(any_u32 *)(v1 + 0x8ul));
  v0 = (v0 + 0x1u);
  if ((v0 >= 0x3u)) {
  } else {
    goto label0;
  }
}

int main(void) {
  func0();
  expect_bytes("data2 + 0", data2 + 0, 24, "\x09\x0c\xa8\x00\x00\x00\x3a\xfa\x09\x0c\xa8\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00");
  return failed != 0;
}
