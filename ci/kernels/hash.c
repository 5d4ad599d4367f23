/* FNV-1a over a buffer that each round changes. */
static unsigned char buffer[4096];

long kernel(long rounds) {
  unsigned long hash = 0xcbf29ce484222325;
  for (long round = 0; round < rounds; round++) {
    for (long i = 0; i < 4096; i++) hash = (hash ^ buffer[i]) * 0x100000001b3;
    buffer[hash % 4096] = hash >> 32;
  }
  return hash;
}
