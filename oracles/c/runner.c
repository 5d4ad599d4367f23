/* The main program of a batch. It reads requests on standard input, and answers each on standard
   output; oracle.py is the other end. All numbers are 64-bit words. The prelude and the helpers
   of all operators are put in front of this file. */

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

/* The batch defines these. A data object's entry is followed by its size. */
extern void (*const entries[])(const u64 *args, u64 *results);
extern const u64 objects[];

struct request {
  u64 entry, first_object, object_count, arg_count, result_count, microseconds;
};

/* Each argument is a word added to an object's address, or to nothing. */
struct argument {
  u64 object, word;
};

enum status { RETURNED = 1, TRAPPED, FAULTED, TIMED_OUT };

#define NO_OBJECT ((u64)-1)
#define STACK_BYTES (272ul << 20)

static sigjmp_buf end_of_run;
static const char *volatile detail;
static volatile sig_atomic_t running;

void trap(const char *kind) {
  running = 0;
  detail = kind;
  siglongjmp(end_of_run, TRAPPED);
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

static void *allocate(u64 bytes) {
  void *memory = calloc(bytes + 1, 1);
  if (!memory) exit(EXIT_FAILURE);
  return memory;
}

static void put_word(u64 word) { fwrite(&word, sizeof word, 1, stdout); }

static enum status run(const struct request *request, const u64 *args, u64 *results) {
  detail = "";
  switch (sigsetjmp(end_of_run, 0)) {
  case TRAPPED: return TRAPPED;
  case FAULTED: return FAULTED;
  case TIMED_OUT: return TIMED_OUT;
  }
  set_timer(request->microseconds);
  running = 1;
  entries[request->entry](args, results);
  running = 0;
  return RETURNED;
}

/* The answer is the status, the detail's length and text, the results, and then each object's
   address and bytes. The objects are put back as they were. */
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
  put_word(strlen(detail));
  fputs(detail, stdout);
  fwrite(results, 8, request->result_count, stdout);
  for (u64 i = 0; i < request->object_count; i++) {
    put_word(own[2 * i]);
    fwrite((void *)own[2 * i], 1, own[2 * i + 1], stdout);
    memcpy((void *)own[2 * i], saved[i], own[2 * i + 1]);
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
