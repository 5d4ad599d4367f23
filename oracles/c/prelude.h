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

struct vec64 { u64 word[1]; };
struct vec128 { u64 word[2]; };
struct vec256 { u64 word[4]; };
typedef struct vec64 vec64;
typedef struct vec128 vec128;
typedef struct vec256 vec256;

/* Memory is accessed at any alignment, and as any type. These attributes on a scalar's typedef
   would crash gcc 14 and 15 for aarch64. */
struct any_u8 { u8 v; } __attribute__((packed, may_alias));
struct any_u16 { u16 v; } __attribute__((packed, may_alias));
struct any_u32 { u32 v; } __attribute__((packed, may_alias));
struct any_u64 { u64 v; } __attribute__((packed, may_alias));
struct any_f32 { f32 v; } __attribute__((packed, may_alias));
struct any_f64 { f64 v; } __attribute__((packed, may_alias));
struct any_vec64 { vec64 v; } __attribute__((packed, may_alias));
struct any_vec128 { vec128 v; } __attribute__((packed, may_alias));
struct any_vec256 { vec256 v; } __attribute__((packed, may_alias));

static inline f32 f32_from_bits(u32 bits) { return ((struct any_f32 *)&bits)->v; }
static inline f64 f64_from_bits(u64 bits) { return ((struct any_f64 *)&bits)->v; }

/* A function's address is that of one of these. `resume` takes its arguments from a buffer, and
   may itself return with another tail call pending. */
struct function { void (*call)(void), (*resume)(void); };
