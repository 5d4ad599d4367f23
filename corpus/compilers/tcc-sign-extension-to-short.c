/* Build with `tcc -ffp-contract=off THIS.c -lm`. A right run prints nothing and exits with 0. */
/* With tcc version 0.9.27 (x86_64 Linux): status 1: it should be that the run traps */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef signed char s8;
static jmp_buf end_of_run;
static const char *trapped;
static int trapped_line;
static void trap_at(const char *kind, int line) {
  trapped = kind;
  trapped_line = line;
  longjmp(end_of_run, 1);
}
static int failed;
static void expect_that(const char *what, int holds) {
  if (!holds) failed = printf("it should be that %s\n", what);
}
void func0(u8 v0, u16 v1);
void func0(u8 v0, u16 v1)
{
  if ((u16)(s8)v0 >= v1) trap_at("bounds", 13);
}

int main(void) {
  volatile u8 a0 = 0xffu;
  volatile u16 a1 = 0x0u;
  if (!setjmp(end_of_run)) func0(a0, a1);
  expect_that("the run traps", trapped && !strcmp(trapped, "bounds") && trapped_line == 13);
  return failed != 0;
}
