/* Escape times over a grid. */
long kernel(long rounds) {
  long total = 0;
  for (long row = 0; row < rounds / 16; row++)
    for (long column = 0; column < 256; column++) {
      double cx = column / 100.0 - 2.0, cy = (row % 200) / 100.0 - 1.0, x = 0, y = 0;
      long steps = 0;
      while (steps < 200 && x * x + y * y <= 4.0) {
        double next = x * x - y * y + cx;
        y = 2.0 * x * y + cy;
        x = next;
        steps++;
      }
      total += steps;
    }
  return total;
}
