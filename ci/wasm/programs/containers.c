/* An AVL tree and a chained hash table, on a heap that grows, held against each other. */
#include "common.h"

enum { KEYS = 6000, STEPS = 40000 };

typedef struct Node { struct Node *child[2]; u32 key, value; int height; } Node;
static Node *free_nodes;

static int height(const Node *node) { return node ? node->height : 0; }

static Node *measured(Node *node) {
  int left = height(node->child[0]), right = height(node->child[1]);
  node->height = 1 + (left > right ? left : right);
  return node;
}

static Node *lift(Node *node, int side) {
  Node *child = node->child[side];
  node->child[side] = child->child[!side];
  child->child[!side] = measured(node);
  return measured(child);
}

static Node *balanced(Node *node) {
  int lean = height(node->child[1]) - height(node->child[0]);
  if (lean >= -1 && lean <= 1) return measured(node);
  int side = lean > 0;
  Node *heavy = node->child[side];
  if (height(heavy->child[!side]) > height(heavy->child[side]))
    node->child[side] = lift(heavy, !side);
  return lift(node, side);
}

static Node *tree_put(Node *node, u32 key, u32 value) {
  if (!node) {
    if (free_nodes) node = free_nodes, free_nodes = node->child[0];
    else node = allocate(sizeof *node);
    *node = (Node){{NULL, NULL}, key, value, 1};
    return node;
  }
  if (key == node->key) return node->value = value, node;
  int side = key > node->key;
  node->child[side] = tree_put(node->child[side], key, value);
  return balanced(node);
}

static Node *tree_remove(Node *node, u32 key) {
  if (!node) return NULL;
  if (key != node->key) {
    int side = key > node->key;
    node->child[side] = tree_remove(node->child[side], key);
  } else if (node->child[0] && node->child[1]) {
    Node *least = node->child[1];
    while (least->child[0]) least = least->child[0];
    node->key = least->key, node->value = least->value;
    node->child[1] = tree_remove(node->child[1], least->key);
  } else {
    Node *only = node->child[!node->child[0]];
    node->child[0] = free_nodes, free_nodes = node;
    return only;
  }
  return balanced(node);
}

static const Node *tree_find(const Node *node, u32 key) {
  while (node && node->key != key) node = node->child[key > node->key];
  return node;
}

static u64 tree_digest(const Node *node, u64 sum) {
  if (!node) return sum;
  return tree_digest(node->child[1], mix(tree_digest(node->child[0], sum), node->value));
}

/* The table's keys are the tree's, written out in letters. */
typedef struct Entry { struct Entry *next; u32 hash, value; char name[8]; } Entry;
typedef struct { Entry **buckets; u32 capacity, count; } Table;

static u32 spell(u32 key, char *name) {
  u32 hash = 2166136261u;
  do {
    *name = 'a' + key % 26;
    hash = (hash ^ *name++) * 16777619;
  } while (key /= 26);
  *name = 0;
  return hash;
}

static int same_text(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

static Entry **table_place(Table *table, const char *name, u32 hash) {
  Entry **place = &table->buckets[hash & (table->capacity - 1)];
  while (*place && ((*place)->hash != hash || !same_text((*place)->name, name)))
    place = &(*place)->next;
  return place;
}

static void table_resize(Table *table, u32 capacity) {
  Entry **buckets = memset(allocate(capacity * sizeof *buckets), 0, capacity * sizeof *buckets);
  for (u32 i = 0; i < table->capacity; i++)
    for (Entry *entry = table->buckets[i], *following; entry; entry = following) {
      Entry **bucket = &buckets[entry->hash & (capacity - 1)];
      following = entry->next, entry->next = *bucket, *bucket = entry;
    }
  table->buckets = buckets, table->capacity = capacity;
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = 0;
  seed_random(1);
  for (int round = 0; round < 2 * rounds; round++) {
    Node *tree = free_nodes = NULL;
    Table table = {NULL, 0, 0};
    reset_arena();
    table_resize(&table, 8);
    for (int step = 0; step < STEPS; step++) {
      char name[8];
      u32 key = random_below(KEYS) * 7919, hash = spell(key, name), choice = random_below(8);
      Entry **place = table_place(&table, name, hash);
      if (choice < 3) {
        if (!*place) {
          *place = allocate(sizeof **place);
          (*place)->next = NULL, (*place)->hash = hash, table.count++;
          memcpy((*place)->name, name, sizeof name);
        }
        tree = tree_put(tree, key, (*place)->value = step);
        if (table.count > table.capacity) table_resize(&table, 2 * table.capacity);
      } else if (choice < 4) {
        if (*place) *place = (*place)->next, table.count--;
        tree = tree_remove(tree, key);
      } else {
        const Node *found = tree_find(tree, key);
        require(found ? *place && (*place)->value == found->value : !*place);
      }
    }
    sum = tree_digest(tree, mix(sum, table.count));
  }
  return sum;
}
