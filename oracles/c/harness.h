/* What translated code needs from around it. runner.c supplies it to a batch, and standalone.c to
   an exported file. */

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
