/* Build with `tcc -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With tcc version 0.9.27 (x86_64 Linux): status 1: data2 + 0 has wrong bytes */
#include <stdio.h>
#include <string.h>

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long u64;
typedef float f32;
typedef u32 any_u32 __attribute__((aligned(1), may_alias));
static u64 call_log[2];
static u64 logged;
static u64 calls_made;
static u64 call_seed;
static void log_argument(const void *value, u64 size) {
  if (8 * logged + size <= sizeof call_log) memcpy(call_log + logged, value, size);
  logged += (size + 7) / 8;
}
static void begin_extern(u64 number, u64 seed) {
  log_argument(&number, 8);
  call_seed = seed + calls_made++ * 0x9E3779B97F4A7C15;
}
static void make_result(void *value, u64 size, u64 position) {
  u64 words[4];
  for (u64 i = 0; i < 4; i++) {
    u64 mixed = call_seed + (4 * position + i) * 0xC2B2AE3D27D4EB4F;
    mixed = (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9;
    words[i] = mixed ^ mixed >> 32;
  }
  memcpy(value, words, size);
}
static int failed;
static void expect(const char *what, const void *got, u64 size, u64 wanted) {
  u64 bits = 0;
  memcpy(&bits, got, size);
  if (bits != wanted) failed = printf("%s is %#lx, and should be %#lx\n", what, bits, wanted);
}
static void expect_bytes(const char *what, const u8 *got, u64 size, const char *wanted) {
  if (memcmp(got, wanted, size)) failed = printf("%s has wrong bytes\n", what);
}
static void expect_that(const char *what, int holds) {
  if (!holds) failed = printf("it should be that %s\n", what);
}
u8 data2[4];
struct results0 { f32 r0; f32 r1; f32 r2; };
void func0(void);
struct results0 extern0(void);
struct results0 extern0(void) { begin_extern(0, 2155328530u); struct results0 r = {0}; make_result(&r.r0, 4, 0); make_result(&r.r1, 4, 1); make_result(&r.r2, 4, 2); return r; }
void func0(void)
{
  struct results0 t0;
  u64 t1;
  u32 v0 = {0};
  t0 = extern0();
  t1 = ((u64)data2 + 0x0ul);
  *(any_u32 *)(t1) = v0;
}

int main(void) {
  func0();
  expect("the callee of call 1", &call_log[0], 8, 0x0ul);
  expect_that("there are 1 calls", logged == 1);
  expect_bytes("data2 + 0", data2 + 0, 4, "\x00\x00\x00\x00");
  return failed != 0;
}
