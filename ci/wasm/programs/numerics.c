/* Double precision: LU decomposition, a fast Fourier transform, relaxation and planetary motion. */
#include "common.h"

enum { ORDER = 120, POINTS = 4096, GRID = 96, BODIES = 24 };

static double matrix[ORDER][ORDER], factors[ORDER][ORDER], right[ORDER], solution[ORDER];

static void decompose(int *rows) {
  for (int column = 0; column < ORDER; column++) {
    int pivot = column;
    for (int row = column + 1; row < ORDER; row++)
      if (fabs(factors[rows[row]][column]) > fabs(factors[rows[pivot]][column])) pivot = row;
    int chosen = rows[pivot];
    rows[pivot] = rows[column], rows[column] = chosen;
    for (int row = column + 1; row < ORDER; row++) {
      double *line = factors[rows[row]], ratio = line[column] /= factors[chosen][column];
      for (int i = column + 1; i < ORDER; i++) line[i] -= ratio * factors[chosen][i];
    }
  }
}

static double solve_equations(void) {
  int rows[ORDER];
  for (int row = 0; row < ORDER; row++) {
    rows[row] = row, right[row] = random_unit();
    for (int i = 0; i < ORDER; i++) factors[row][i] = matrix[row][i] = random_unit() - 0.5;
  }
  decompose(rows);
  for (int row = 0; row < ORDER; row++) {
    solution[row] = right[rows[row]];
    for (int i = 0; i < row; i++) solution[row] -= factors[rows[row]][i] * solution[i];
  }
  for (int row = ORDER - 1; row >= 0; row--) {
    for (int i = row + 1; i < ORDER; i++) solution[row] -= factors[rows[row]][i] * solution[i];
    solution[row] /= factors[rows[row]][row];
  }
  for (int row = 0; row < ORDER; row++) {
    double total = 0;
    for (int i = 0; i < ORDER; i++) total += matrix[row][i] * solution[i];
    require(fabs(total - right[row]) < 1e-6);
  }
  return solution[0];
}

typedef struct { double real, imaginary; } Complex;
static Complex signal[POINTS], original[POINTS];

static Complex times(Complex a, Complex b) {
  return (Complex){a.real * b.real - a.imaginary * b.imaginary,
                   a.real * b.imaginary + a.imaginary * b.real};
}

static void transform(Complex *x, double direction) {
  for (int i = 1, reversed = 0; i < POINTS; i++) {
    int bit = POINTS / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i < reversed) {
      Complex held = x[i];
      x[i] = x[reversed], x[reversed] = held;
    }
  }
  Complex step = {-1, 0};
  for (int half = 1; half < POINTS; half *= 2) {
    for (int start = 0; start < POINTS; start += 2 * half) {
      Complex turn = {1, 0};
      for (int i = start; i < start + half; i++, turn = times(turn, step)) {
        Complex even = x[i], odd = times(x[i + half], turn);
        x[i] = (Complex){even.real + odd.real, even.imaginary + odd.imaginary};
        x[i + half] = (Complex){even.real - odd.real, even.imaginary - odd.imaginary};
      }
    }
    step = (Complex){sqrt((1 + step.real) / 2), direction * sqrt((1 - step.real) / 2)};
  }
}

static double there_and_back(void) {
  for (int i = 0; i < POINTS; i++) original[i] = signal[i] = (Complex){random_unit(), 0};
  transform(signal, -1);
  double peak = signal[7].real;
  transform(signal, 1);
  for (int i = 0; i < POINTS; i++) require(fabs(signal[i].real / POINTS - original[i].real) < 1e-6);
  return peak;
}

static double relax(void) {
  static double grids[2][GRID][GRID];
  for (int row = 0; row < GRID; row++)
    for (int i = 0; i < GRID; i++) grids[0][row][i] = grids[1][row][i] = random_unit();
  for (int sweep = 0; sweep < 40; sweep++) {
    double(*from)[GRID] = grids[sweep % 2], (*to)[GRID] = grids[1 - sweep % 2];
    for (int row = 1; row < GRID - 1; row++)
      for (int i = 1; i < GRID - 1; i++)
        to[row][i] =
            (from[row - 1][i] + from[row + 1][i] + from[row][i - 1] + from[row][i + 1]) / 4;
  }
  return grids[0][GRID / 2][GRID / 3];
}

static double orbit(void) {
  static struct { double place[3], speed[3], mass; } bodies[BODIES];
  for (int i = 0; i < BODIES; i++) {
    bodies[i].mass = random_unit();
    for (int k = 0; k < 3; k++) bodies[i].place[k] = 20 * random_unit(), bodies[i].speed[k] = 0;
  }
  for (int step = 0; step < 300; step++) {
    for (int i = 0; i < BODIES; i++)
      for (int j = i + 1; j < BODIES; j++) {
        double apart[3], square = 0.01;
        for (int k = 0; k < 3; k++) {
          apart[k] = bodies[j].place[k] - bodies[i].place[k];
          square += apart[k] * apart[k];
        }
        double pull = 0.01 / (square * sqrt(square));
        for (int k = 0; k < 3; k++) {
          bodies[i].speed[k] += apart[k] * pull * bodies[j].mass;
          bodies[j].speed[k] -= apart[k] * pull * bodies[i].mass;
        }
      }
    for (int i = 0; i < BODIES; i++)
      for (int k = 0; k < 3; k++) bodies[i].place[k] += 0.01 * bodies[i].speed[k];
  }
  return bodies[0].place[0];
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = 0;
  seed_random(1);
  for (int round = 0; round < 8 * rounds; round++) {
    sum = mix_double(sum, solve_equations());
    for (int i = 0; i < 3; i++) sum = mix_double(sum, there_and_back());
    sum = mix_double(sum, relax());
    sum = mix_double(sum, orbit());
  }
  return sum;
}
