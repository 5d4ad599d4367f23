/* A random road map on a heap that grows: shortest paths, a spanning tree two ways, components. */
#include "common.h"

enum { SIDE = 90, NODES = SIDE * SIDE, MAX_ROADS = 3 * NODES, FAR = 1 << 30 };

typedef struct { int from, to, length; } Road;
typedef struct { int to, length; } Arc;
typedef struct { int key, item; } Pair;
typedef struct { Pair *pairs; int count; } Heap;
typedef struct { Road *roads; int road_count, *first; Arc *arcs; } Map;

static int *integers(int count, int value) {
  int *made = allocate(count * sizeof *made);
  for (int i = 0; i < count; i++) made[i] = value;
  return made;
}

static void push(Heap *heap, int key, int item) {
  int at = heap->count++;
  for (; at && heap->pairs[(at - 1) / 2].key > key; at = (at - 1) / 2)
    heap->pairs[at] = heap->pairs[(at - 1) / 2];
  heap->pairs[at] = (Pair){key, item};
}

static Pair pop(Heap *heap) {
  Pair *pairs = heap->pairs, least = pairs[0], last = pairs[--heap->count];
  int at = 0;
  for (int child; (child = 2 * at + 1) < heap->count; at = child) {
    if (child + 1 < heap->count && pairs[child + 1].key < pairs[child].key) child++;
    if (last.key <= pairs[child].key) break;
    pairs[at] = pairs[child];
  }
  pairs[at] = last;
  return least;
}

static Map draw_map(void) {
  Map map = {allocate(MAX_ROADS * sizeof(Road)), 0, integers(NODES + 1, 0)};
  for (int node = 0; node < NODES; node++) {
    int ends[] = {node % SIDE < SIDE - 1 ? node + 1 : -1, node + SIDE < NODES ? node + SIDE : -1,
                  random_below(16) ? -1 : (int)random_below(NODES)};
    for (int i = 0; i < COUNT(ends); i++)
      if (ends[i] >= 0) {
        map.roads[map.road_count++] = (Road){node, ends[i], 1 + random_below(i < 2 ? 100 : 2000)};
        map.first[node]++, map.first[ends[i]]++;
      }
  }
  for (int node = 0; node < NODES; node++) map.first[node + 1] += map.first[node];
  map.arcs = allocate(2 * map.road_count * sizeof(Arc));
  for (const Road *road = map.roads; road < map.roads + map.road_count; road++) {
    map.arcs[--map.first[road->from]] = (Arc){road->to, road->length};
    map.arcs[--map.first[road->to]] = (Arc){road->from, road->length};
  }
  return map;
}

/* Dijkstra's distances from the source, or else the lengths of the roads of Prim's tree. */
static int *explore(const Map *map, Heap *heap, int source, int accumulates) {
  int *best = integers(NODES, FAR), *is_done = integers(NODES, 0);
  push(heap, best[source] = 0, source);
  while (heap->count) {
    int node = pop(heap).item;
    if (is_done[node]++) continue;
    for (int i = map->first[node]; i < map->first[node + 1]; i++) {
      Arc arc = map->arcs[i];
      int cost = arc.length + (accumulates ? best[node] : 0);
      if (!is_done[arc.to] && cost < best[arc.to]) push(heap, best[arc.to] = cost, arc.to);
    }
  }
  return best;
}

static int leader(int *parent, int node) {
  while (parent[node] >= 0) {
    if (parent[parent[node]] >= 0) parent[node] = parent[parent[node]];
    node = parent[node];
  }
  return node;
}

static int kruskal(const Map *map, Heap *heap) {
  int *parent = integers(NODES, -1), total = 0;
  for (int i = 0; i < map->road_count; i++) push(heap, map->roads[i].length, i);
  while (heap->count) {
    const Road *road = &map->roads[pop(heap).item];
    int a = leader(parent, road->from), b = leader(parent, road->to);
    if (a == b) continue;
    int larger = parent[a] < parent[b] ? a : b, smaller = a + b - larger;
    parent[larger] += parent[smaller], parent[smaller] = larger;
    total += road->length;
  }
  return total;
}

static int count_districts(const Map *map, int longest_road) {
  int *is_seen = integers(NODES, 0), *queue = integers(NODES, 0), count = 0;
  for (int start = 0; start < NODES; start++) {
    if (is_seen[start]++) continue;
    int size = 0;
    count++, queue[size++] = start;
    for (int at = 0; at < size; at++)
      for (int i = map->first[queue[at]]; i < map->first[queue[at] + 1]; i++)
        if (map->arcs[i].length <= longest_road && !is_seen[map->arcs[i].to]++)
          queue[size++] = map->arcs[i].to;
  }
  return count;
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = 0;
  seed_random(1);
  for (int round = 0; round < 2 * rounds; round++) {
    reset_arena();
    Map map = draw_map();
    Heap heap = {allocate(2 * MAX_ROADS * sizeof(Pair)), 0};
    for (int trip = 0; trip < 3; trip++) {
      int *distances = explore(&map, &heap, random_below(NODES), 1);
      for (int node = 0; node < NODES; node += 7) sum = mix(sum, distances[node]);
    }
    int *lengths = explore(&map, &heap, 0, 0), total = 0;
    for (int node = 0; node < NODES; node++) total += lengths[node];
    require(total == kruskal(&map, &heap));
    for (int longest = 20; longest < 80; longest += 20)
      sum = mix(sum, count_districts(&map, longest));
  }
  return sum;
}
