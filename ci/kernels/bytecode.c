/* A stack machine, whose program mixes a counter into a sum. */
enum { PUSH, LOAD, STORE, ADD, MUL, XOR, DUP, JUMP_IF, HALT };
unsigned char code[] = {LOAD, 1, PUSH, 31, MUL, LOAD, 0, XOR, STORE, 1, LOAD, 0,
                        PUSH, 255, ADD, DUP, STORE, 0, JUMP_IF, 0, LOAD, 1, HALT};
static unsigned long stack[16], locals[2];

long kernel(long rounds) {
  unsigned long *top = stack;
  long pc = 0;
  locals[0] = rounds * 256;
  locals[1] = 0;
  for (;;) switch (code[pc++]) {
    case PUSH: *++top = (signed char)code[pc++]; break;
    case LOAD: *++top = locals[code[pc++]]; break;
    case STORE: locals[code[pc++]] = *top--; break;
    case ADD: top--; top[0] += top[1]; break;
    case MUL: top--; top[0] *= top[1]; break;
    case XOR: top--; top[0] ^= top[1]; break;
    case DUP: top[1] = top[0]; top++; break;
    case JUMP_IF: pc = *top-- ? code[pc] : pc + 1; break;
    default: return *top;
  }
}
