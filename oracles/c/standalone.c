/* The harness of an exported file, which takes only the definitions that it needs. As in
   prelude.h, each begins a line. */

static jmp_buf end_of_run;
static const char *trapped;
static int trapped_line;
static void trap_at(const char *kind, int line) {
  trapped = kind;
  trapped_line = line;
  longjmp(end_of_run, 1);
}
#define trap(kind) trap_at(kind, line)

static int raised;
static u64 exception;
static void raise_at(u64 value, const char *function, int line) { raised = 1; exception = value; }
static void left_call(const char *function, int line) {}

static void (*pending_call)(void);

static u64 allocate_object(u64 bytes) { return (u64)calloc(bytes + 1, 1); }

static u64 call_log[LOG_WORDS];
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
static void expect_nan(const char *what, const void *got, u64 size) {
  u64 bits = 0, infinity = size == 4 ? 0x7f800000 : 0x7ff0000000000000;
  memcpy(&bits, got, size);
  if ((bits & ~(1ul << (8 * size - 1))) <= infinity)
    failed = printf("%s is %#lx, and should be a NaN\n", what, bits);
}
static void expect_bytes(const char *what, const u8 *got, u64 size, const char *wanted) {
  if (memcmp(got, wanted, size)) failed = printf("%s has wrong bytes\n", what);
}
static void expect_that(const char *what, int holds) {
  if (!holds) failed = printf("it should be that %s\n", what);
}
