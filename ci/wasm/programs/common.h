/* What the programs share in the place of a C library. Each exports `run(rounds)`, which gives a
   checksum of all its work, and traps if one of its own checks fails. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define EXPORT(name) __attribute__((export_name(#name)))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define NULL ((void *)0)
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define sqrt __builtin_sqrt
#define fabs __builtin_fabs

static inline void require(int holds) {
  if (!holds) __builtin_trap();
}

static u32 random_state;

static inline void seed_random(u32 seed) { random_state = seed * 2654435761u | 1; }

static inline u32 next_random(void) {
  random_state ^= random_state << 13;
  random_state ^= random_state >> 17;
  random_state ^= random_state << 5;
  return random_state;
}

static inline u32 random_below(u32 limit) { return (u64)next_random() * limit >> 32; }

static inline double random_unit(void) { return next_random() / 4294967296.0; }

static inline u64 mix(u64 sum, u64 value) {
  sum = (sum ^ value) * 0x9E3779B97F4A7C15u;
  return sum ^ sum >> 31;
}

static inline u64 mix_double(u64 sum, double value) {
  u64 bits;
  memcpy(&bits, &value, sizeof bits);
  return mix(sum, bits);
}

/* An arena above the static data. A program that uses it has a memory that grows. */

enum { PAGE = 65536 };
extern u8 __heap_base;
static u8 *arena_top;

static inline void reset_arena(void) { arena_top = &__heap_base; }

static inline void *allocate(u32 size) {
  u8 *start = arena_top;
  arena_top += (size + 7) & ~7u;
  u32 pages = (u32)arena_top / PAGE + 1, present = __builtin_wasm_memory_size(0);
  if (pages > present) require(__builtin_wasm_memory_grow(0, pages - present) != -1ul);
  return start;
}
