/* LZ77 with hash chains, then canonical Huffman codes; and all the way back. */
#include "common.h"

enum { TEXT = 1 << 16, WINDOW = 1 << 13, HASH_BITS = 13, MIN_MATCH = 3, MAX_MATCH = 130 };
enum { MAX_CHAIN = 24, SYMBOLS = 256 + MAX_MATCH - MIN_MATCH + 1, MAX_BITS = 32 };

typedef struct { u16 symbol, distance; } Token;

static u8 text[TEXT + 4], packed[2 * TEXT], unpacked[TEXT];
static int head[1 << HASH_BITS], previous[WINDOW];
static Token tokens[TEXT];
static u32 weight[2 * SYMBOLS], code[SYMBOLS], length_count[MAX_BITS];
static int parent[2 * SYMBOLS];
static u8 code_length[SYMBOLS];
static u16 by_code[SYMBOLS];

static void write_text(void) {
  static u8 words[300][12];
  for (int i = 0; i < COUNT(words); i++) {
    int length = 2 + random_below(9);
    for (int j = 0; j < length; j++) words[i][j] = 'a' + random_below(1 + random_below(26));
    words[i][length] = 0;
  }
  for (int at = 0; at < TEXT;) {
    const u8 *word = words[random_below(1 + random_below(COUNT(words)))];
    while (*word && at < TEXT) text[at++] = *word++;
    if (at < TEXT) text[at++] = random_below(12) ? ' ' : '\n';
  }
}

static u32 hash_at(int at) {
  return (text[at] | text[at + 1] << 8 | text[at + 2] << 16) * 2654435761u >> (32 - HASH_BITS);
}

static void remember(int at) {
  u32 hash = hash_at(at);
  previous[at % WINDOW] = head[hash];
  head[hash] = at;
}

static int longest_match(int at, int *distance) {
  int best = 0, limit = TEXT - at < MAX_MATCH ? TEXT - at : MAX_MATCH;
  int candidate = head[hash_at(at)];
  for (int tries = 0; tries < MAX_CHAIN && candidate >= 0 && at - candidate < WINDOW; tries++) {
    int length = 0;
    while (length < limit && text[candidate + length] == text[at + length]) length++;
    if (length > best) best = length, *distance = at - candidate;
    candidate = previous[candidate % WINDOW];
  }
  return best;
}

static int tokenize(void) {
  int count = 0;
  memset(head, -1, sizeof head);
  for (int at = 0; at < TEXT;) {
    int distance = 0, length = longest_match(at, &distance);
    if (length < MIN_MATCH) {
      tokens[count++] = (Token){text[at], 0};
      length = 1;
    } else {
      tokens[count++] = (Token){256 + length - MIN_MATCH, distance};
    }
    while (length--) remember(at++);
  }
  return count;
}

static int lightest_root(int nodes) {
  int best = -1;
  for (int i = 0; i < nodes; i++)
    if (weight[i] && !parent[i] && (best < 0 || weight[i] < weight[best])) best = i;
  return best;
}

static void choose_codes(int count) {
  memset(weight, 0, sizeof weight);
  memset(parent, 0, sizeof parent);
  memset(length_count, 0, sizeof length_count);
  for (int i = 0; i < count; i++) weight[tokens[i].symbol]++;
  for (int nodes = SYMBOLS;; nodes++) {
    int first = lightest_root(nodes);
    parent[first] = nodes;
    int second = lightest_root(nodes);
    if (second < 0) {
      parent[first] = 0;
      break;
    }
    parent[second] = nodes;
    weight[nodes] = weight[first] + weight[second];
  }
  for (int symbol = 0; symbol < SYMBOLS; symbol++) {
    code_length[symbol] = 0;
    for (int node = parent[symbol]; node; node = parent[node]) code_length[symbol]++;
    length_count[code_length[symbol]]++;
  }
  u32 next = 0, rank = 0;
  for (int length = 1; length < MAX_BITS; length++, next <<= 1)
    for (int symbol = 0; length_count[length] && symbol < SYMBOLS; symbol++)
      if (code_length[symbol] == length) code[symbol] = next++, by_code[rank++] = symbol;
}

typedef struct { u8 *at; u64 held; int count; } Bits;

static void put_bits(Bits *out, u32 value, int count) {
  out->held = out->held << count | value;
  for (out->count += count; out->count >= 8; out->count -= 8)
    *out->at++ = out->held >> (out->count - 8);
}

static u32 get_bits(Bits *in, int count) {
  for (; in->count < count; in->count += 8) in->held = in->held << 8 | *in->at++;
  in->count -= count;
  return in->held >> in->count & ((1u << count) - 1);
}

static int pack(int count) {
  Bits out = {packed};
  for (int i = 0; i < count; i++) {
    put_bits(&out, code[tokens[i].symbol], code_length[tokens[i].symbol]);
    if (tokens[i].symbol >= 256) put_bits(&out, tokens[i].distance, 13);
  }
  put_bits(&out, 0, 7);
  return out.at - packed;
}

static int read_symbol(Bits *in) {
  u32 value = 0, first = 0, rank = 0;
  for (int length = 1;; length++) {
    value = value << 1 | get_bits(in, 1);
    if (value - first < length_count[length]) return by_code[rank + value - first];
    rank += length_count[length];
    first = (first + length_count[length]) << 1;
  }
}

static void unpack(void) {
  Bits in = {packed};
  for (int at = 0; at < TEXT;) {
    int symbol = read_symbol(&in);
    if (symbol < 256) {
      unpacked[at++] = symbol;
      continue;
    }
    int distance = get_bits(&in, 13);
    for (int left = symbol - 256 + MIN_MATCH; left; left--, at++)
      unpacked[at] = unpacked[at - distance];
  }
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = 0;
  for (int round = 0; round < 4 * rounds; round++) {
    seed_random(round + 1);
    write_text();
    int count = tokenize();
    choose_codes(count);
    int size = pack(count);
    unpack();
    for (int i = 0; i < TEXT; i++) require(unpacked[i] == text[i]);
    for (int i = 0; i < size; i += 16) sum = mix(sum, packed[i]);
  }
  return sum;
}
