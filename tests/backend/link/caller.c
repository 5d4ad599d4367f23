/* Calls callee.ir, and is called back by it. */
#include <assert.h>
#include <emmintrin.h>
#include <stdio.h>
#include <string.h>

struct trine_state { long status; const char *trap; long line, exception; void *context; };
struct pair { long whole; double part; };
struct triple { long a, b, c; };
struct v256 { long word[4]; };

extern struct trine_state trine_state_callee;
extern char greeting[];
const int factor = 3;

#define MANY long a, double p, int b, float q, long c, double r, short d, double s, long e, double t, \
  long f, double u, long g, double v, signed char h, double w, double x, float y

double many(MANY);
struct pair divide(long, long);
struct triple fail(long);
struct v256 vectors(__m128i, struct v256);
long apply(long (*)(long), long);
long grow(long);
void print(double);
void *where_printf_is(void);

double many_back(MANY) {
  assert(a == 8 && b == 7 && c == 6 && d == 5 && e == 4 && f == 3 && g == 2 && h == -1);
  assert(p == 9.5 && q == 10.5f && r == 7.5 && s == 6.5 && t == 5.5 && u == 4.5 && v == 3.5);
  assert(w == 2.5 && x == 1.5 && y == 0.5f);
  return 42;
}

static long twice(long n) { return 2 * n; }

int main(int argc, char **argv) {
  assert(many(1, 1.5, 2, 0.5f, 3, 2.5, 4, 3.5, 5, 4.5, 6, 5.5, 7, 6.5, -8, 7.5, 9.5, 10.5f) == 42);
  assert(strcmp(greeting, "hi") == 0 && apply(twice, 5) == 30 && grow(100000) == 28);
  struct v256 swapped = vectors(_mm_set_epi64x(2, 1), (struct v256){{3, 4, 5, 6}});
  assert(swapped.word[0] == 1 && swapped.word[1] == 2 && swapped.word[3] == 6);

  /* These stay in callee-saved registers while frames are unwound. */
  long sum = 0;
  for (long i = argc - 1; i < 4; i++) {
    struct pair result = divide(7, i);
    if (i == 0) {
      assert(trine_state_callee.status == 1 && strcmp(trine_state_callee.trap, "div_zero") == 0);
      assert(trine_state_callee.line == 18);
    } else {
      assert(trine_state_callee.status == 0 && result.whole == 7 / i && result.part == 0.5);
    }
    fail(i);
    assert(trine_state_callee.status == 2);
    sum += i * trine_state_callee.exception;
    trine_state_callee.status = 0;
  }
  assert(sum == 20);
  assert(where_printf_is() == (void *)printf);
  print(2.5);
}
