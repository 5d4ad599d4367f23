/* An exported file takes only the declarations that it needs, so each begins a line, and has its
   name before any bracket that is not around that name. */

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
typedef u8 any_u8;
typedef u16 any_u16 __attribute__((aligned(1), may_alias));
typedef u32 any_u32 __attribute__((aligned(1), may_alias));
typedef u64 any_u64 __attribute__((aligned(1), may_alias));
typedef f32 any_f32 __attribute__((aligned(1), may_alias));
typedef f64 any_f64 __attribute__((aligned(1), may_alias));
struct vec64 { u64 word[1]; } __attribute__((packed, may_alias));
struct vec128 { u64 word[2]; } __attribute__((packed, may_alias));
struct vec256 { u64 word[4]; } __attribute__((packed, may_alias));
typedef struct vec64 vec64;
typedef struct vec128 vec128;
typedef struct vec256 vec256;
typedef vec64 any_vec64;
typedef vec128 any_vec128;
typedef vec256 any_vec256;

static inline f32 f32_from_bits(u32 bits) { return *(any_f32 *)&bits; }
static inline f64 f64_from_bits(u64 bits) { return *(any_f64 *)&bits; }

/* A function's address is that of one of these. `resume` takes its arguments from a buffer, and
   may itself return with another tail call pending. */
struct function { void (*call)(void), (*resume)(void); };
