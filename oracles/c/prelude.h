typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long s64;
typedef float f32;
typedef double f64;

/* Memory is accessed at any alignment, and as any type. */
#define ANYWHERE(type) typedef type any_##type __attribute__((aligned(1), may_alias));
ANYWHERE(u8) ANYWHERE(u16) ANYWHERE(u32) ANYWHERE(u64) ANYWHERE(f32) ANYWHERE(f64)
#define VECTOR(bits) \
  typedef struct __attribute__((packed, may_alias)) { u64 word[bits / 64]; } \
  vec##bits, any_vec##bits;
VECTOR(64) VECTOR(128) VECTOR(256)

static inline f32 f32_from_bits(u32 bits) { return *(any_f32 *)&bits; }
static inline f64 f64_from_bits(u64 bits) { return *(any_f64 *)&bits; }

/* A function's address is that of one of these. `resume` takes its arguments from a buffer, and
   may itself return with another tail call pending. */
struct function { void (*call)(void), (*resume)(void); };

/* The rest is what the harness supplies. */

/* Ends the run. */
void trap_at(const char *kind, int line) __attribute__((noreturn));
#define trap(kind) trap_at(kind, line)

/* A raise sets `raised`, and every caller returns until one has a handler. */
extern int raised;
extern u64 exception;
void raise_at(u64 value, const char *function, int line);
void left_call(const char *function, int line);

/* A tail call sets this, and returns to a loop that makes the call. */
extern void (*pending_call)(void);

/* Zeros that last until the run ends. */
u64 allocate_object(u64 bytes);

/* An extern begins its call, logs its arguments, and then makes its results. */
void begin_extern(u64 number, u64 seed);
void log_argument(const void *value, u64 size);
void make_result(void *value, u64 size, u64 position);

extern u64 profile_context;
u64 count_site(u64 context, u64 site, u64 callee);
