/* A ray tracer in single precision: spheres on a chequered floor, shadows and reflections. */
#include "common.h"

enum { WIDTH = 160, HEIGHT = 120, SPHERES = 20, LIGHTS = 3, BOUNCES = 4 };

typedef struct { float x, y, z; } Vector;
typedef struct { Vector from, direction; } Ray;
typedef struct { Vector colour; float shine, mirror; } Material;
typedef struct { Vector centre; float radius; Material material; } Sphere;
typedef struct { Vector place, normal; Material material; } Hit;

static Sphere spheres[SPHERES];
static Vector lights[LIGHTS];
static u8 image[HEIGHT][WIDTH][3];

static Vector add(Vector a, Vector b) { return (Vector){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vector subtract(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vector scale(Vector a, float by) { return (Vector){a.x * by, a.y * by, a.z * by}; }
static float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vector unit(Vector a) { return scale(a, 1 / __builtin_sqrtf(dot(a, a))); }
static Vector reflect(Vector a, Vector normal) {
  return subtract(a, scale(normal, 2 * dot(a, normal)));
}
static float between(float low, float high) { return low + (high - low) * (float)random_unit(); }

static void build_scene(void) {
  for (int i = 0; i < SPHERES; i++) {
    Sphere *sphere = &spheres[i];
    sphere->radius = between(0.3f, 1.1f);
    sphere->centre.x = between(-6, 6);
    sphere->centre.y = sphere->radius + between(0, 2);
    sphere->centre.z = between(5, 14);
    sphere->material.colour.x = between(0.2f, 1);
    sphere->material.colour.y = between(0.2f, 1);
    sphere->material.colour.z = between(0.2f, 1);
    sphere->material.shine = between(0, 1);
    sphere->material.mirror = i % 2 ? between(0.2f, 0.8f) : 0;
  }
  for (int i = 0; i < LIGHTS; i++) lights[i] = (Vector){12 * i - 12, between(8, 16), 3 * i};
}

/* The distance along the ray, or a negative number. */
static float meets_sphere(const Ray *ray, const Sphere *sphere) {
  Vector to_centre = subtract(sphere->centre, ray->from);
  float along = dot(to_centre, ray->direction);
  float square = sphere->radius * sphere->radius - dot(to_centre, to_centre) + along * along;
  return square < 0 ? -1 : along - __builtin_sqrtf(square);
}

static int nearest_hit(const Ray *ray, Hit *hit) {
  float nearest = 1e4f;
  const Sphere *found = NULL;
  for (int i = 0; i < SPHERES; i++) {
    float distance = meets_sphere(ray, &spheres[i]);
    if (distance > 1e-3f && distance < nearest) nearest = distance, found = &spheres[i];
  }
  float to_floor = ray->direction.y < 0 ? -ray->from.y / ray->direction.y : -1;
  if (to_floor > 1e-3f && to_floor < nearest) {
    hit->place = add(ray->from, scale(ray->direction, to_floor));
    int square = (int)__builtin_floorf(hit->place.x) + (int)__builtin_floorf(hit->place.z);
    float grey = square & 1 ? 0.9f : 0.2f;
    hit->normal = (Vector){0, 1, 0};
    hit->material = (Material){{grey, grey, grey}, 0.1f, 0.25f};
    return 1;
  }
  if (!found) return 0;
  hit->place = add(ray->from, scale(ray->direction, nearest));
  hit->normal = unit(subtract(hit->place, found->centre));
  hit->material = found->material;
  return 1;
}

static int is_shaded(const Ray *to_light) {
  for (int i = 0; i < SPHERES; i++)
    if (meets_sphere(to_light, &spheres[i]) > 1e-3f) return 1;
  return 0;
}

static Vector trace(const Ray *ray, int bounces) {
  Hit hit;
  if (!nearest_hit(ray, &hit)) return (Vector){0.3f, 0.5f, 0.7f + 0.3f * ray->direction.y};
  Vector colour = scale(hit.material.colour, 0.1f);
  Ray mirrored = {hit.place, reflect(ray->direction, hit.normal)};
  for (int i = 0; i < LIGHTS; i++) {
    Ray to_light = {hit.place, unit(subtract(lights[i], hit.place))};
    float facing = dot(hit.normal, to_light.direction);
    if (facing <= 0 || is_shaded(&to_light)) continue;
    colour = add(colour, scale(hit.material.colour, facing / LIGHTS));
    float glint = dot(mirrored.direction, to_light.direction);
    if (glint < 0.5f) continue;
    for (int squarings = 0; squarings < 5; squarings++) glint *= glint;
    colour = add(colour, scale((Vector){1, 1, 1}, glint * hit.material.shine));
  }
  if (bounces && hit.material.mirror > 0)
    colour = add(colour, scale(trace(&mirrored, bounces - 1), hit.material.mirror));
  return colour;
}

static u8 to_byte(float light) { return light >= 1 ? 255 : __builtin_sqrtf(light) * 255; }

static void render(void) {
  for (int row = 0; row < HEIGHT; row++)
    for (int column = 0; column < WIDTH; column++) {
      Vector towards = {(column - WIDTH / 2.0f) / HEIGHT, (HEIGHT / 3.0f - row) / HEIGHT, 1};
      Ray ray = {{0, 2.5f, -1}, unit(towards)};
      Vector colour = trace(&ray, BOUNCES);
      u8 *pixel = image[row][column];
      pixel[0] = to_byte(colour.x), pixel[1] = to_byte(colour.y), pixel[2] = to_byte(colour.z);
    }
}

EXPORT(run) u64 run(int rounds) {
  u64 sum = 0;
  for (int round = 0; round < 2 * rounds; round++) {
    seed_random(round + 1);
    build_scene();
    render();
    for (u32 i = 0; i < sizeof image; i++) sum = sum * 31 + ((u8 *)image)[i];
  }
  return sum;
}
