/* A small language: a one-pass compiler, and the stack machine that runs its bytecode. */
#include "common.h"

/* A name is one letter: upper case for a function of `a` and `b`, lower case for its variables.
   `?` is if, `@` is while, `^` is return, and `[e]` is a cell of the one array. */
static const char SOURCE[] =
    "F{ ?a<2{ ^a; } ^F(a-1,0)+F(a-2,0); }"
    "G{ @b{ c=a%b; a=b; b=c; } ^a; }"
    "S{ c=2; @c<a{ [c]=0; c=c+1; } c=2;"
    "   @c<a{ ?[c]~0{ d=d+1; e=c+c; @e<a{ [e]=1; e=e+c; } } c=c+1; } ^d; }"
    "C{ @1<a{ c=a%2; ?c{ a=3*a+1; } ?c~0{ a=a/2; } b=b+1; } ^b; }"
    "M{ c=F(20,0)+S(8000,0); d=1; @d<600{ c=c+C(d,0)+G(d*7919+a,104729-d); d=d+1; } ^c; }";

enum { PUSH, GET, SET, READ, WRITE, ADD, SUB, MUL, DIV, REM, LESS, SAME, JUMP, UNLESS, CALL, BACK };
enum { VARIABLES = 6 };

static const char *next;
static int code[1024], code_size, entries[26], cells[8192];

static char peek(void) {
  while (*next == ' ') next++;
  return *next;
}

static int accept(char wanted) { return peek() == wanted ? next++, 1 : 0; }
static void expect(char wanted) { require(accept(wanted)); }
static void emit(int word) { code[code_size++] = word; }
static int emit_with(int operation, int operand) {
  emit(operation), emit(operand);
  return code_size - 1;
}

static void expression(int level);

static void atom(void) {
  char first = peek();
  if (first >= '0' && first <= '9') {
    int number = 0;
    while (*next >= '0' && *next <= '9') number = 10 * number + *next++ - '0';
    emit_with(PUSH, number);
  } else if (accept('(')) {
    expression(0), expect(')');
  } else if (accept('[')) {
    expression(0), expect(']'), emit(READ);
  } else if (next++, first >= 'a') {
    emit_with(GET, first - 'a');
  } else {
    expect('('), expression(0), expect(','), expression(0), expect(')');
    emit_with(CALL, entries[first - 'A']);
  }
}

static void expression(int level) {
  static const struct { char sign, level, operation; } OPERATORS[] = {
      {'<', 0, LESS}, {'~', 0, SAME}, {'+', 1, ADD}, {'-', 1, SUB},
      {'*', 2, MUL},  {'/', 2, DIV},  {'%', 2, REM}};
  if (level == 3) return atom();
  expression(level + 1);
  for (int i = 0; i < COUNT(OPERATORS); i++)
    if (OPERATORS[i].level == level && accept(OPERATORS[i].sign)) {
      expression(level + 1), emit(OPERATORS[i].operation);
      i = -1;
    }
}

static void block(void) {
  expect('{');
  while (!accept('}')) {
    int start = code_size;
    char first = *next++;
    if (first == '?' || first == '@') {
      expression(0);
      int exit = emit_with(UNLESS, 0);
      block();
      if (first == '@') emit_with(JUMP, start);
      code[exit] = code_size;
    } else if (first == '^') {
      expression(0), expect(';'), emit(BACK);
    } else if (first == '[') {
      expression(0), expect(']'), expect('='), expression(0), expect(';'), emit(WRITE);
    } else {
      expect('='), expression(0), expect(';'), emit_with(SET, first - 'a');
    }
  }
}

static void compile(void) {
  next = SOURCE, code_size = 0;
  while (peek()) {
    entries[*next++ - 'A'] = code_size;
    block();
  }
}

static int execute(int entry, int argument) {
  static int stack[4096];
  static struct { const int *pc; int *frame; } calls[256];
  int *frame = stack, *top = stack + VARIABLES, depth = 0;
  memset(stack, 0, VARIABLES * sizeof(int));
  frame[0] = argument;
  for (const int *pc = code + entry;;) {
    switch (*pc++) {
    case PUSH: *top++ = *pc++; break;
    case GET: *top++ = frame[*pc++]; break;
    case SET: frame[*pc++] = *--top; break;
    case READ: top[-1] = cells[top[-1]]; break;
    case WRITE: top -= 2, cells[top[0]] = top[1]; break;
    case ADD: top--, top[-1] += *top; break;
    case SUB: top--, top[-1] -= *top; break;
    case MUL: top--, top[-1] *= *top; break;
    case DIV: top--, top[-1] /= *top; break;
    case REM: top--, top[-1] %= *top; break;
    case LESS: top--, top[-1] = top[-1] < *top; break;
    case SAME: top--, top[-1] = top[-1] == *top; break;
    case JUMP: pc = code + *pc; break;
    case UNLESS: pc = *--top ? pc + 1 : code + *pc; break;
    case CALL:
      calls[depth].pc = pc + 1, calls[depth++].frame = frame;
      frame = top - 2, pc = code + *pc;
      while (top < frame + VARIABLES) *top++ = 0;
      break;
    case BACK:
      if (!depth--) return top[-1];
      *frame = top[-1], top = frame + 1;
      pc = calls[depth].pc, frame = calls[depth].frame;
      break;
    }
  }
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = 0;
  for (int round = 0; round < 3 * rounds; round++) {
    compile();
    require(execute(entries['F' - 'A'], 10) == 55 && execute(entries['S' - 'A'], 100) == 25);
    sum = mix(sum, execute(entries['M' - 'A'], round));
  }
  return sum;
}
