/* Records sorted four ways. Three compare through a function pointer. */
#include "common.h"

enum { RECORDS = 6000, SHORT_RUN = 12 };

typedef struct { u32 id; int score; char name[8]; } Record;
typedef int (*Order)(const Record *, const Record *);

static Record unsorted[RECORDS], sorted[4][RECORDS], spare[RECORDS];

static int by_id(const Record *a, const Record *b) { return (a->id > b->id) - (a->id < b->id); }

static int by_score(const Record *a, const Record *b) {
  return a->score != b->score ? b->score - a->score : by_id(a, b);
}

static int by_name(const Record *a, const Record *b) {
  for (int i = 0; i < COUNT(a->name); i++)
    if (a->name[i] != b->name[i]) return a->name[i] - b->name[i];
  return by_id(a, b);
}

static void swap(Record *a, Record *b) {
  Record held = *a;
  *a = *b, *b = held;
}

static void insertion_sort(Record *items, int count, Order order) {
  for (int i = 1; i < count; i++) {
    Record held = items[i];
    int place = i;
    for (; place && order(&held, &items[place - 1]) < 0; place--) items[place] = items[place - 1];
    items[place] = held;
  }
}

static void quicksort(Record *items, int count, Order order) {
  while (count > SHORT_RUN) {
    Record *low = items, *middle = items + count / 2, *high = items + count - 1;
    if (order(middle, low) < 0) swap(middle, low);
    if (order(high, middle) < 0) swap(high, middle);
    if (order(middle, low) < 0) swap(middle, low);
    Record pivot = *middle;
    while (low <= high) {
      while (order(low, &pivot) < 0) low++;
      while (order(&pivot, high) < 0) high--;
      if (low <= high) swap(low++, high--);
    }
    quicksort(items, high - items + 1, order);
    count -= low - items, items = low;
  }
  insertion_sort(items, count, order);
}

static void merge_sort(Record *items, int count, Order order) {
  if (count <= SHORT_RUN) return insertion_sort(items, count, order);
  int half = count / 2;
  merge_sort(items, half, order);
  merge_sort(items + half, count - half, order);
  memcpy(spare, items, half * sizeof *items);
  Record *left = spare, *right = items + half, *out = items;
  while (left < spare + half && right < items + count)
    *out++ = order(right, left) < 0 ? *right++ : *left++;
  memcpy(out, left, (spare + half - left) * sizeof *items);
}

static void sift_down(Record *items, int at, int count, Order order) {
  for (int child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && order(&items[child], &items[child + 1]) < 0) child++;
    if (order(&items[at], &items[child]) >= 0) return;
    swap(&items[at], &items[child]);
  }
}

static void heap_sort(Record *items, int count, Order order) {
  for (int at = count / 2; at--;) sift_down(items, at, count, order);
  while (--count) swap(items, items + count), sift_down(items, 0, count, order);
}

static void radix_sort_by_id(Record *items, int count) {
  Record *from = items, *to = spare;
  for (int shift = 0; shift < 32; shift += 8) {
    int starts[257] = {0};
    for (int i = 0; i < count; i++) starts[(from[i].id >> shift & 255) + 1]++;
    for (int digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
    for (int i = 0; i < count; i++) to[starts[from[i].id >> shift & 255]++] = from[i];
    Record *emptied = from;
    from = to, to = emptied;
  }
}

EXPORT(run) u64 run(int rounds) {
  static const Order ORDERS[] = {by_id, by_score, by_name};
  u64 sum = 0;
  seed_random(1);
  for (int round = 0; round < 6 * rounds; round++) {
    for (int i = 0; i < RECORDS; i++) {
      unsorted[i].id = next_random(), unsorted[i].score = random_below(1000);
      for (int j = 0; j < COUNT(unsorted->name); j++) unsorted[i].name[j] = 'a' + random_below(4);
    }
    for (int way = 0; way < COUNT(sorted); way++) memcpy(sorted[way], unsorted, sizeof unsorted);
    Order order = ORDERS[round % COUNT(ORDERS)];
    quicksort(sorted[0], RECORDS, order);
    merge_sort(sorted[1], RECORDS, order);
    heap_sort(sorted[2], RECORDS, order);
    radix_sort_by_id(sorted[3], RECORDS);
    for (int i = 0; i < RECORDS; i++) {
      require(sorted[0][i].id == sorted[1][i].id && sorted[0][i].id == sorted[2][i].id);
      require(!i || sorted[3][i - 1].id < sorted[3][i].id);
      sum = mix(sum, sorted[0][i].id);
    }
  }
  return sum;
}
