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

static inline f32 f32_from_bits(u32 bits) { return *(any_f32 *)&bits; }
static inline f64 f64_from_bits(u64 bits) { return *(any_f64 *)&bits; }

/* Ends the run. */
void trap(const char *kind) __attribute__((noreturn));
