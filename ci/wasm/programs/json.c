/* Writes a random JSON document, parses it to a tree on a heap that grows, and prints it again. */
#include "common.h"

enum { CAPACITY = 1 << 19, MAX_DEPTH = 6 };
enum Kind { NOTHING, FALSE, TRUE, NUMBER, STRING, ARRAY, OBJECT };

typedef struct Value {
  enum Kind kind;
  const char *key, *text;
  i64 number;
  struct Value *first, *next;
} Value;

static char document[CAPACITY], printed[CAPACITY], *out;
static const char *in;
static const char *const WORDS[] = {"null", "false", "true"};

static void put_text(const char *text) {
  while (*text) *out++ = *text++;
}

static void put_number(i64 number) {
  char digits[24];
  int count = 0;
  if (number < 0) *out++ = '-', number = -number;
  do digits[count++] = '0' + number % 10;
  while (number /= 10);
  while (count) *out++ = digits[--count];
}

static void put_string(const char *text) {
  *out++ = '"';
  for (; *text; text++) {
    if (*text == '"' || *text == '\\' || *text == '\n') *out++ = '\\';
    *out++ = *text == '\n' ? 'n' : *text;
  }
  *out++ = '"';
}

static void invent_string(void) {
  static const char LETTERS[] = "etaoinshrdlucmfwypvbgk etaoin\"\\\n";
  char text[24];
  int length = 1 + random_below(20);
  for (int i = 0; i < length; i++) text[i] = LETTERS[random_below(sizeof LETTERS - 1)];
  text[length] = 0;
  put_string(text);
}

static void invent(int depth) {
  int choice = depth < 3 ? 8 + random_below(2) : random_below(depth < MAX_DEPTH ? 10 : 8);
  if (choice < 2) return put_text(WORDS[random_below(3)]);
  if (choice < 5) return put_number((i64)(int)next_random() * random_below(1000) >> depth * choice);
  if (choice < 8) return invent_string();
  *out++ = choice == 8 ? '[' : '{';
  for (int left = 4 + random_below(7); left--;) {
    if (choice == 9) invent_string(), *out++ = ':';
    invent(depth + 1);
    if (left) *out++ = ',';
  }
  *out++ = choice == 8 ? ']' : '}';
}

static char look(void) {
  while (*in == ' ' || *in == '\n' || *in == '\t' || *in == '\r') in++;
  return *in;
}

static const char *parse_string(void) {
  require(look() == '"');
  const char *end = ++in;
  while (*end != '"') end += *end == '\\' ? 2 : 1;
  char *text = allocate(end - in + 1), *to = text;
  for (; in < end; in++) *to++ = *in != '\\' ? *in : *++in == 'n' ? '\n' : *in;
  *to = 0, in++;
  return text;
}

static Value *parse(void) {
  Value *value = allocate(sizeof *value), **last = &value->first;
  *value = (Value){NOTHING};
  switch (look()) {
  case '"': value->kind = STRING, value->text = parse_string(); break;
  case '[':
  case '{':
    value->kind = *in == '[' ? ARRAY : OBJECT;
    do {
      const char *key = NULL;
      in++;
      if (value->kind == OBJECT) key = parse_string(), require(look() == ':'), in++;
      *last = parse();
      (*last)->key = key, last = &(*last)->next;
    } while (look() == ',');
    require(*in++ == (value->kind == ARRAY ? ']' : '}'));
    break;
  case 'n':
  case 'f':
  case 't':
    value->kind = *in == 'n' ? NOTHING : *in == 'f' ? FALSE : TRUE;
    for (const char *word = WORDS[value->kind]; *word;) require(*in++ == *word++);
    break;
  default: {
    int is_negative = *in == '-';
    value->kind = NUMBER, in += is_negative;
    while (*in >= '0' && *in <= '9') value->number = 10 * value->number + *in++ - '0';
    if (is_negative) value->number = -value->number;
  }
  }
  return value;
}

static void print(const Value *value) {
  if (value->key) put_string(value->key), *out++ = ':';
  if (value->kind == NUMBER) return put_number(value->number);
  if (value->kind == STRING) return put_string(value->text);
  if (value->kind <= TRUE) return put_text(WORDS[value->kind]);
  *out++ = value->kind == ARRAY ? '[' : '{';
  for (const Value *item = value->first; item; item = item->next) {
    print(item);
    if (item->next) *out++ = ',';
  }
  *out++ = value->kind == ARRAY ? ']' : '}';
}

static u64 digest(const Value *value, u64 sum) {
  for (; value; value = value->next)
    sum = digest(value->first, mix(sum, value->kind + value->number));
  return sum;
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = 0;
  seed_random(1);
  for (int round = 0; round < 10 * rounds; round++) {
    reset_arena();
    out = document, invent(0), *out = 0;
    int length = out - document;
    require(length < CAPACITY);
    in = document;
    Value *tree = parse();
    out = printed, print(tree);
    require(out - printed == length);
    for (int i = 0; i < length; i++) require(printed[i] == document[i]);
    sum = digest(tree, sum);
  }
  return sum;
}
