/* ChaCha20 fills a buffer, and SHA-256, CRC-32 and Adler-32 digest it. */
#include "common.h"

enum { BYTES = 1 << 16 };

static u8 buffer[BYTES + 128];
static u32 round_constants[64], initial_hash[8], crc_table[256];

static u32 rotate_right(u32 x, int count) { return x >> count | x << (32 - count); }

/* The first 32 bits of the fraction of a square or cube root, by Newton's method. */
static u32 root_fraction(int number, int degree) {
  double x = 2;
  for (int step = 0; step < 40; step++)
    x = degree == 2 ? (x + number / x) / 2 : (2 * x + number / (x * x)) / 3;
  return (x - (int)x) * 4294967296.0;
}

static void make_tables(void) {
  for (int number = 2, found = 0; found < 64; number++) {
    int divisor = 2;
    while (number % divisor) divisor++;
    if (divisor < number) continue;
    if (found < 8) initial_hash[found] = root_fraction(number, 2);
    round_constants[found++] = root_fraction(number, 3);
  }
  for (u32 byte = 0; byte < 256; byte++) {
    u32 crc = byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    crc_table[byte] = crc;
  }
}

static void absorb(u32 hash[8], const u8 *block) {
  u32 w[64];
  for (int i = 0; i < 16; i++, block += 4)
    w[i] = (u32)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
  for (int i = 16; i < 64; i++) {
    u32 far = rotate_right(w[i - 15], 7) ^ rotate_right(w[i - 15], 18) ^ w[i - 15] >> 3;
    u32 near = rotate_right(w[i - 2], 17) ^ rotate_right(w[i - 2], 19) ^ w[i - 2] >> 10;
    w[i] = w[i - 16] + far + w[i - 7] + near;
  }
  u32 a = hash[0], b = hash[1], c = hash[2], d = hash[3];
  u32 e = hash[4], f = hash[5], g = hash[6], h = hash[7];
  for (int i = 0; i < 64; i++) {
    u32 first = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
    first += ((e & f) ^ (~e & g)) + round_constants[i] + w[i];
    u32 second = rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22);
    second += (a & b) ^ (a & c) ^ (b & c);
    h = g, g = f, f = e, e = d + first;
    d = c, c = b, b = a, a = first + second;
  }
  hash[0] += a, hash[1] += b, hash[2] += c, hash[3] += d;
  hash[4] += e, hash[5] += f, hash[6] += g, hash[7] += h;
}

/* The padding goes after the message, which must have room for it. */
static void sha256(u8 *message, u32 length, u32 hash[8]) {
  u32 end = length;
  message[end++] = 0x80;
  while (end % 64 != 56) message[end++] = 0;
  for (int shift = 56; shift >= 0; shift -= 8) message[end++] = (u64)length * 8 >> shift;
  memcpy(hash, initial_hash, sizeof initial_hash);
  for (u32 at = 0; at < end; at += 64) absorb(hash, message + at);
}

static inline void quarter_round(u32 *x, int a, int b, int c, int d) {
  x[a] += x[b], x[d] = rotate_right(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = rotate_right(x[b] ^ x[c], 20);
  x[a] += x[b], x[d] = rotate_right(x[d] ^ x[a], 24);
  x[c] += x[d], x[b] = rotate_right(x[b] ^ x[c], 25);
}

static void encrypt(u8 *data, u32 length, const u32 key[8]) {
  u32 state[16] = {0}, x[16];
  memcpy(state, "expand 32-byte k", 16);
  memcpy(state + 4, key, 32);
  for (u32 at = 0; at < length; at += 64, state[12]++) {
    memcpy(x, state, sizeof x);
    for (int pair = 0; pair < 10; pair++) {
      quarter_round(x, 0, 4, 8, 12), quarter_round(x, 1, 5, 9, 13);
      quarter_round(x, 2, 6, 10, 14), quarter_round(x, 3, 7, 11, 15);
      quarter_round(x, 0, 5, 10, 15), quarter_round(x, 1, 6, 11, 12);
      quarter_round(x, 2, 7, 8, 13), quarter_round(x, 3, 4, 9, 14);
    }
    for (int i = 0; i < 64; i++) data[at + i] ^= (x[i / 4] + state[i / 4]) >> 8 * (i % 4);
  }
}

static u32 crc32(const u8 *data, u32 length) {
  u32 crc = -1;
  while (length--) crc = crc >> 8 ^ crc_table[(crc ^ *data++) & 255];
  return ~crc;
}

static u32 adler32(const u8 *data, u32 length) {
  u32 low = 1, high = 0;
  for (u32 at = 0; at < length; at++) {
    low += data[at], high += low;
    if (at % 4096 == 4095) low %= 65521, high %= 65521;
  }
  return high % 65521 << 16 | low % 65521;
}

EXPORT(run) u64 run(int rounds) {
  u32 hash[8];
  u64 sum = 0;
  make_tables();
  memset(buffer, 0, sizeof buffer);
  memcpy(buffer, "abc", 3);
  sha256(buffer, 3, hash);
  require(hash[0] == 0xBA7816BF && hash[7] == 0xF20015AD);
  for (int round = 0; round < 16 * rounds; round++) {
    encrypt(buffer, BYTES, hash);
    sha256(buffer, BYTES, hash);
    sum = mix(mix(mix(sum, hash[0]), crc32(buffer, BYTES)), adler32(buffer, BYTES));
  }
  return sum;
}
