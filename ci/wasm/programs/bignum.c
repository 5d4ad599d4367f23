/* Long integers: Karatsuba's multiplication, long division, and pi by Machin's formula. */
#include "common.h"

enum { LIMBS = 512, SCHOOLBOOK = 16, PI_LIMBS = 160 };

/* Limbs have 32 bits, and the least comes first. These two give the carry. */

static u32 add_to(u32 *total, int size, const u32 *addend, int addend_size) {
  u64 carry = 0;
  for (int i = 0; i < size && (i < addend_size || carry); i++) {
    carry += (u64)total[i] + (i < addend_size ? addend[i] : 0);
    total[i] = carry, carry >>= 32;
  }
  return carry;
}

static u32 take_from(u32 *total, int size, const u32 *part, int part_size) {
  i64 carry = 0;
  for (int i = 0; i < size && (i < part_size || carry); i++) {
    carry += (i64)total[i] - (i < part_size ? part[i] : 0);
    total[i] = carry, carry >>= 32;
  }
  return -carry;
}

static u32 times_limb(u32 *product, const u32 *number, int size, u32 factor) {
  u64 carry = 0;
  for (int i = 0; i < size; i++) {
    carry += (u64)number[i] * factor;
    product[i] = carry, carry >>= 32;
  }
  return carry;
}

static void divide_by_limb(u32 *quotient, const u32 *number, int size, u32 divisor) {
  u64 rest = 0;
  while (size--) {
    rest = rest << 32 | number[size];
    quotient[size] = rest / divisor, rest %= divisor;
  }
}

static void schoolbook(u32 *product, const u32 *a, const u32 *b, int size) {
  memset(product, 0, size * sizeof *product);
  for (int i = 0; i < size; i++) {
    u64 carry = 0;
    for (int j = 0; j < size; j++) {
      carry += (u64)a[i] * b[j] + product[i + j];
      product[i + j] = carry, carry >>= 32;
    }
    product[i + size] = carry;
  }
}

/* The size is a power of two. */
static void karatsuba(u32 *product, const u32 *a, const u32 *b, int size, u32 *scratch) {
  if (size <= SCHOOLBOOK) return schoolbook(product, a, b, size);
  int half = size / 2;
  u32 *a_sum = scratch, *b_sum = a_sum + half, *middle = b_sum + half, *rest = middle + size + 1;
  karatsuba(product, a, b, half, scratch);
  karatsuba(product + size, a + half, b + half, half, scratch);
  memcpy(a_sum, a, half * sizeof *a), memcpy(b_sum, b, half * sizeof *b);
  u32 a_carry = add_to(a_sum, half, a + half, half), b_carry = add_to(b_sum, half, b + half, half);
  karatsuba(middle, a_sum, b_sum, half, rest);
  middle[size] = a_carry & b_carry;
  if (a_carry) add_to(middle + half, half + 1, b_sum, half);
  if (b_carry) add_to(middle + half, half + 1, a_sum, half);
  take_from(middle, size + 1, product, size);
  take_from(middle, size + 1, product + size, size);
  add_to(product + half, size + half, middle, size + 1);
}

/* `number` is twice as long, and becomes the remainder. The divisor's top bit is set. */
static void divide(u32 *quotient, u32 *number, const u32 *divisor, int size) {
  static u32 part[LIMBS + 1];
  for (int at = size - 1; at >= 0; at--) {
    u64 guess = ((u64)number[at + size] << 32 | number[at + size - 1]) / divisor[size - 1];
    if (guess >> 32) guess = 0xFFFFFFFF;
    part[size] = times_limb(part, divisor, size, guess);
    u32 is_short = take_from(number + at, size + 1, part, size + 1);
    while (is_short) guess--, is_short -= add_to(number + at, size + 1, divisor, size);
    quotient[at] = guess;
  }
}

/* Fixed point, with the whole part in the last limb. */
static void add_arctangent(u32 *total, u32 factor, u32 inverse, int is_added) {
  static u32 power[PI_LIMBS], term[PI_LIMBS];
  memset(power, 0, sizeof power);
  power[PI_LIMBS - 1] = factor;
  divide_by_limb(power, power, PI_LIMBS, inverse);
  for (int odd = 1, size = PI_LIMBS; size; odd += 2, is_added = !is_added) {
    divide_by_limb(term, power, size, odd);
    if (is_added) add_to(total, PI_LIMBS, term, size);
    else take_from(total, PI_LIMBS, term, size);
    divide_by_limb(power, power, size, inverse * inverse);
    while (size && !power[size - 1]) size--;
  }
}

static u64 digits_of_pi(u64 sum) {
  u32 pi[PI_LIMBS] = {0};
  add_arctangent(pi, 16, 5, 1);
  add_arctangent(pi, 4, 239, 0);
  require(pi[PI_LIMBS - 1] == 3 && times_limb(pi, pi, PI_LIMBS - 1, 1000000000) == 141592653);
  for (int i = 0; i < PI_LIMBS - 2; i++)
    sum = mix(sum, times_limb(pi, pi, PI_LIMBS - 1, 1000000000));
  return sum;
}

EXPORT(run) u64 run(int rounds) {
  static u32 a[LIMBS], b[LIMBS], product[2 * LIMBS], quotient[LIMBS], scratch[8 * LIMBS];
  u64 sum = 0;
  seed_random(1);
  for (int round = 0; round < 12 * rounds; round++) {
    for (int i = 0; i < LIMBS; i++) a[i] = next_random(), b[i] = next_random();
    b[LIMBS - 1] |= 1u << 31;
    karatsuba(product, a, b, LIMBS, scratch);
    sum = mix(sum, product[LIMBS]);
    divide(quotient, product, b, LIMBS);
    for (int i = 0; i < LIMBS; i++) require(quotient[i] == a[i] && !product[i]);
    if (round % 3 == 0) sum = digits_of_pi(sum);
  }
  return sum;
}
