/* The main program of a batch. It reads requests on standard input, and answers each on standard
   output; batch.py is the other end. All numbers are 64-bit words. The prelude, the helpers
   of all operators and MAX_TRACE are put in front of this file. */

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

/* The batch defines these. Each object has an address, then a size. */
extern void (*const entries[])(const u64 *args, u64 *results);
extern const u64 objects[];

struct request {
  u64 entry, first_object, object_count, arg_count, result_count, microseconds;
};

/* Each word of the arguments is added to an object's address, or to nothing. */
struct argument {
  u64 object, word;
};

enum status { RETURNED = 1, TRAPPED, RAISED, FAULTED, TIMED_OUT };

#define NO_OBJECT ((u64)-1)
#define STACK_BYTES (272ul << 20)

static sigjmp_buf end_of_run;
static const char *volatile detail;
static volatile sig_atomic_t running;

/* What a run leaves behind, apart from its results and its data. */
struct words {
  u64 *word, count, room;
};
static struct words call_log, profile_nodes, objects_made;
static struct frame {
  const char *function;
  u64 line;
} trace[MAX_TRACE];
static u64 trace_length, calls_made, call_seed;

int raised;
u64 exception, profile_context;
void (*pending_call)(void);

static void *allocate(u64 bytes) {
  void *memory = calloc(bytes + 1, 1);
  if (!memory) exit(EXIT_FAILURE);
  return memory;
}

static void push(struct words *list, u64 word) {
  if (list->count == list->room) {
    list->room = 2 * list->room + 64;
    if (!(list->word = realloc(list->word, 8 * list->room))) exit(EXIT_FAILURE);
  }
  list->word[list->count++] = word;
}

void trap_at(const char *kind, int line) {
  running = 0;
  detail = kind;
  trace[0] = (struct frame){"", line};
  trace_length = 1;
  siglongjmp(end_of_run, TRAPPED);
}

void raise_at(u64 value, const char *function, int line) {
  raised = 1;
  exception = value;
  trace[0] = (struct frame){function, line};
  trace_length = function != NULL;
}

void left_call(const char *function, int line) {
  if (trace_length && trace_length < MAX_TRACE) trace[trace_length++] = (struct frame){function, line};
}

u64 allocate_object(u64 bytes) {
  push(&objects_made, (u64)allocate(bytes));
  return objects_made.word[objects_made.count - 1];
}

void begin_extern(u64 number, u64 seed) {
  push(&call_log, number);
  call_seed = seed + calls_made++ * 0x9E3779B97F4A7C15;
}

void log_argument(const void *value, u64 size) {
  u64 words[4] = {0};
  memcpy(words, value, size);
  for (u64 i = 0; 8 * i < size; i++) push(&call_log, words[i]);
}

void make_result(void *value, u64 size, u64 position) {
  u64 words[4];
  for (u64 i = 0; i < 4; i++) {
    u64 mixed = call_seed + (4 * position + i) * 0xC2B2AE3D27D4EB4F;
    mixed = (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9;
    words[i] = mixed ^ mixed >> 32;
  }
  memcpy(value, words, size);
}

enum { PARENT, SITE, CALLEE, COUNT, FIRST_CHILD, NEXT_SIBLING, NODE_WORDS };
#define NODE(number) (profile_nodes.word + NODE_WORDS * (number))

static u64 find_node(u64 number, int link, u64 site, u64 callee) {
  while (number && (NODE(number)[SITE] != site || NODE(number)[CALLEE] != callee))
    number = NODE(number)[link];
  return number;
}

static u64 new_node(void) {
  for (int i = 0; i < NODE_WORDS; i++) push(&profile_nodes, 0);
  return profile_nodes.count / NODE_WORDS - 1;
}

u64 count_site(u64 context, u64 site, u64 callee) {
  u64 number = find_node(NODE(context)[FIRST_CHILD], NEXT_SIBLING, site, callee);
  if (!number) number = find_node(context, PARENT, site, callee);
  if (!number) {
    number = new_node();
    NODE(number)[PARENT] = context;
    NODE(number)[SITE] = site;
    NODE(number)[CALLEE] = callee;
    NODE(number)[NEXT_SIBLING] = NODE(context)[FIRST_CHILD];
    NODE(context)[FIRST_CHILD] = number;
  }
  NODE(number)[COUNT]++;
  return number;
}

static void forget_run(void) {
  while (objects_made.count) free((void *)objects_made.word[--objects_made.count]);
  raised = exception = profile_context = trace_length = calls_made = 0;
  call_log.count = profile_nodes.count = 0;
  pending_call = NULL;
  detail = "";
  new_node();
}

static void on_signal(int number) {
  if (!running) {
    if (number == SIGVTALRM) return;
    _Exit(128 + number);
  }
  running = 0;
  detail = number == SIGVTALRM ? "out of CPU time" : strsignal(number);
  siglongjmp(end_of_run, number == SIGVTALRM ? TIMED_OUT : FAULTED);
}

static void catch_signals(void) {
  static char signal_stack[1 << 17];
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGVTALRM};
  stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART};
  sigset_t none;
  sigaltstack(&stack, NULL);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaction(numbers[i], &action, NULL);
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static void set_timer(u64 microseconds) {
  struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
  setitimer(ITIMER_VIRTUAL, &timer, NULL);
}

static void put_word(u64 word) { fwrite(&word, sizeof word, 1, stdout); }

static void put_bytes(const void *bytes, u64 size) {
  put_word(size);
  if (size) fwrite(bytes, 1, size, stdout);
}

static enum status run(const struct request *request, const u64 *args, u64 *results) {
  forget_run();
  switch (sigsetjmp(end_of_run, 0)) {
  case TRAPPED: return TRAPPED;
  case FAULTED: return FAULTED;
  case TIMED_OUT: return TIMED_OUT;
  }
  set_timer(request->microseconds);
  running = 1;
  entries[request->entry](args, results);
  running = 0;
  if (!raised) trace_length = 0;
  return raised ? RAISED : RETURNED;
}

/* The objects are put back as they were. */
static void answer(const struct request *request) {
  const u64 *own = objects + 2 * request->first_object;
  u64 *args = allocate(8 * request->arg_count), *results = allocate(8 * request->result_count);
  void **saved = allocate(sizeof *saved * request->object_count);
  for (u64 i = 0; i < request->arg_count; i++) {
    struct argument argument;
    if (fread(&argument, sizeof argument, 1, stdin) != 1) exit(EXIT_FAILURE);
    args[i] = argument.word + (argument.object == NO_OBJECT ? 0 : own[2 * argument.object]);
  }
  for (u64 i = 0; i < request->object_count; i++)
    saved[i] = memcpy(allocate(own[2 * i + 1]), (void *)own[2 * i], own[2 * i + 1]);

  put_word(run(request, args, results));
  put_bytes(detail, strlen(detail));
  put_word(exception);
  put_bytes(results, 8 * request->result_count);
  put_bytes(call_log.word, 8 * call_log.count);
  put_bytes(profile_nodes.word, 8 * profile_nodes.count);
  put_word(trace_length);
  for (u64 i = 0; i < trace_length; i++) {
    put_bytes(trace[i].function, strlen(trace[i].function));
    put_word(trace[i].line);
  }
  for (u64 i = 0; i < request->object_count; i++) {
    put_word(own[2 * i]);
    put_bytes((void *)own[2 * i], own[2 * i + 1]);
    if (own[2 * i + 1]) memcpy((void *)own[2 * i], saved[i], own[2 * i + 1]);
    free(saved[i]);
  }
  free(saved);
  free(results);
  free(args);
}

static void *serve(void *unused) {
  struct request request;
  catch_signals();
  while (fread(&request, sizeof request, 1, stdin) == 1) answer(&request);
  return unused;
}

/* A thread is the portable way to a stack that holds any run that the interpreter finishes. */
int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  sigset_t timer;
  sigemptyset(&timer);
  sigaddset(&timer, SIGVTALRM);
  pthread_sigmask(SIG_BLOCK, &timer, NULL);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  if (pthread_create(&thread, &attributes, serve, NULL)) {
    fputs("no memory for the stack\n", stderr);
    return EXIT_FAILURE;
  }
  return pthread_join(thread, NULL) || fflush(stdout);
}
