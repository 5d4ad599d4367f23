/* CRC-32 by table, with the table made bit by bit. */
static unsigned table[256];

long kernel(long rounds) {
  for (long i = 0; i < 256; i++) {
    unsigned c = i;
    for (int bit = 0; bit < 8; bit++) c = c & 1 ? 0xedb88320 ^ c >> 1 : c >> 1;
    table[i] = c;
  }
  unsigned crc = -1;
  for (long i = 0; i < rounds * 2048; i++) crc = table[(crc ^ (unsigned)i) & 255] ^ crc >> 8;
  return crc;
}
