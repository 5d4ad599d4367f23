/* Reversi on bitboards, played against itself by alpha-beta search with a transposition table. */
#include "common.h"

enum { DEPTH = 4, TABLE = 1 << 14, INFINITE = 30000 };
enum Bound { EXACT, AT_LEAST, AT_MOST };

typedef struct { u64 own, other; } Board;
typedef struct { u64 key; short score; u8 depth, bound, square; } Memo;

static Memo table[TABLE];
static u64 nodes;

static const u64 INNER_FILES = 0x7E7E7E7E7E7E7E7E, CORNERS = 0x8100000000000081;
static const int STEPS[] = {1, 7, 8, 9};
static const signed char WORTH[4][4] = {
    {40, -8, 4, 2}, {-8, -16, -1, -1}, {4, -1, 1, 0}, {2, -1, 0, 0}};

/* The other side's discs that a line in this direction can pass over without wrapping. */
static u64 passable(Board board, int step) {
  return step == 8 ? board.other : board.other & INNER_FILES;
}

static u64 legal_moves(Board board) {
  u64 moves = 0;
  for (int i = 0; i < COUNT(STEPS); i++) {
    int step = STEPS[i];
    u64 over = passable(board, step);
    u64 up = board.own << step & over, down = board.own >> step & over;
    for (int more = 0; more < 5; more++) up |= up << step & over, down |= down >> step & over;
    moves |= up << step | down >> step;
  }
  return moves & ~(board.own | board.other);
}

static Board play(Board board, int square) {
  u64 disc = 1ull << square, flipped = 0;
  for (int i = 0; i < COUNT(STEPS); i++) {
    int step = STEPS[i];
    u64 over = passable(board, step), line = 0, at;
    for (at = disc << step; at & over; at <<= step) line |= at;
    if (at & board.own) flipped |= line;
    for (line = 0, at = disc >> step; at & over; at >>= step) line |= at;
    if (at & board.own) flipped |= line;
  }
  return (Board){board.other ^ flipped, board.own | flipped | disc};
}

static Board passed(Board board) { return (Board){board.other, board.own}; }

static int worth(u64 discs) {
  int total = 0;
  for (; discs; discs &= discs - 1) {
    int square = __builtin_ctzll(discs), row = square / 8, file = square % 8;
    total += WORTH[row < 4 ? row : 7 - row][file < 4 ? file : 7 - file];
  }
  return total;
}

static int judge(Board board, u64 moves) {
  int freedom = __builtin_popcountll(moves) - __builtin_popcountll(legal_moves(passed(board)));
  return worth(board.own) - worth(board.other) + 5 * freedom;
}

static int list_moves(u64 moves, int favourite, u8 *squares) {
  u64 groups[] = {favourite < 64 ? 1ull << favourite : 0, CORNERS, -1ull};
  int count = 0;
  for (int i = 0; i < COUNT(groups); moves &= ~groups[i++])
    for (u64 left = moves & groups[i]; left; left &= left - 1)
      squares[count++] = __builtin_ctzll(left);
  return count;
}

static int search(Board board, int depth, int alpha, int beta, int *choice) {
  u64 moves = legal_moves(board), key = mix(mix(0, board.own), board.other);
  nodes++;
  if (!moves) {
    if (legal_moves(passed(board))) return -search(passed(board), depth, -beta, -alpha, NULL);
    return 400 * (__builtin_popcountll(board.own) - __builtin_popcountll(board.other));
  }
  if (!depth) return judge(board, moves);

  Memo *memo = &table[key % TABLE];
  if (memo->key == key && memo->depth >= depth && !choice) {
    if (memo->bound == EXACT) return memo->score;
    if (memo->bound == AT_LEAST ? memo->score >= beta : memo->score <= alpha) return memo->score;
  }
  u8 squares[64];
  int count = list_moves(moves, memo->key == key ? memo->square : 64, squares);
  int best = -INFINITE, best_square = 0;
  for (int i = 0; i < count && best < beta; i++) {
    int floor = best > alpha ? best : alpha;
    int score = -search(play(board, squares[i]), depth - 1, -beta, -floor, NULL);
    if (score > best) best = score, best_square = squares[i];
  }
  enum Bound bound = best >= beta ? AT_LEAST : best <= alpha ? AT_MOST : EXACT;
  *memo = (Memo){key, best, depth, bound, best_square};
  if (choice) *choice = best_square;
  return best;
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = nodes = 0;
  seed_random(1);
  for (int game = 0; game < 3 * rounds; game++) {
    Board board = {0x0000000810000000, 0x0000001008000000};
    memset(table, 0, sizeof table);
    for (int turn = 0; legal_moves(board) || legal_moves(passed(board)); turn++) {
      if (!legal_moves(board)) board = passed(board);
      u8 squares[64];
      int square = squares[random_below(list_moves(legal_moves(board), 64, squares))];
      for (int depth = 1; turn >= 6 && depth <= DEPTH; depth++)
        search(board, depth, -INFINITE, INFINITE, &square);
      board = play(board, square);
      require(!(board.own & board.other));
    }
    sum = mix(mix(sum, board.own), nodes);
  }
  return sum;
}
