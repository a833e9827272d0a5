// Mandelbrot and Julia sets, lit like a relief. Freestanding: no libc, no imports.
#include <stddef.h>
#include <stdint.h>

#define EXPORT(name) __attribute__((export_name(#name))) name

// ---- Memory ----------------------------------------------------------------

#define PAGE 65536u
#define LARGEST_BLOCK (1u << 28)

typedef struct Block {
  size_t size;
  struct Block *next_free;
} Block;

extern unsigned char __heap_base;
static uintptr_t heap_top = (uintptr_t)&__heap_base;
static Block *free_blocks;
static size_t bytes_in_use;

// Bytes allocated and not yet released. Unlike the memory's size, this can fall.
size_t EXPORT(heap_used)(void) { return bytes_in_use; }

// Pictures come in very few sizes, so a block is reused only for its own size
// and never has to be split or merged. Returns NULL when memory cannot grow.
void *EXPORT(allocate)(size_t size) {
  if (size > LARGEST_BLOCK) return NULL;
  size = (size + 7) & ~(size_t)7;

  Block **link = &free_blocks;
  while (*link && (*link)->size != size) link = &(*link)->next_free;
  Block *block = *link;
  if (block) {
    *link = block->next_free;
  } else {
    uintptr_t end = heap_top + sizeof(Block) + size;
    if (end < heap_top) return NULL;
    size_t have = __builtin_wasm_memory_size(0), need = (end - 1) / PAGE + 1;
    if (need > have && __builtin_wasm_memory_grow(0, need - have) == SIZE_MAX) return NULL;
    block = (Block *)heap_top;
    block->size = size;
    heap_top = end;
  }
  bytes_in_use += size;
  return block + 1;
}

void EXPORT(release)(void *pointer) {
  if (!pointer) return;
  Block *block = (Block *)pointer - 1;
  bytes_in_use -= block->size;
  block->next_free = free_blocks;
  free_blocks = block;
}

// ---- Colour ----------------------------------------------------------------

#define STOPS 8
#define PALETTE_COUNT 4

typedef struct {
  double r, g, b;
} Colour;

// Each palette is a loop: the last stop blends back into the first.
static const uint32_t PALETTES[PALETTE_COUNT][STOPS] = {
    {0x24106b, 0x7b1fc9, 0xf02d8c, 0xff7a3c, 0xffd95a, 0xfff6dc, 0x2fd4e0, 0x1a5fdb},  // sunset
    {0x081c5c, 0x0b63d6, 0x14c8dc, 0xc4ffe8, 0xffd24d, 0xff7847, 0xd42a78, 0x4a1891},  // lagoon
    {0x3a0a45, 0xa3124f, 0xf5412c, 0xffa41f, 0xfff0a8, 0x5ad6b4, 0x0f7fa3, 0x172a70},  // ember
    {0x0b2b52, 0x078a8c, 0x3ee08f, 0xf2ff9e, 0xffa8c0, 0xdb48d6, 0x7031e0, 0x251a8c},  // aurora
};
static const Colour INK = {14, 9, 38}, WHITE = {255, 255, 255};

typedef struct {
  const char *name;
  unsigned next;  // The palette that recolouring goes on to.
} Scheme;

// One of these numbers is planted for the debugger's tutorial.
static const Scheme SCHEMES[PALETTE_COUNT] = {{"sunset", 1}, {"lagoon", 2}, {"ember", 3}, {"aurora", 4}};

// Not optimised, so that a debugger can show all of its variables.
__attribute__((optnone)) unsigned EXPORT(next_palette)(unsigned palette) {
  const Scheme *scheme = &SCHEMES[palette % PALETTE_COUNT];
  unsigned next = scheme->next;
  if (next >= PALETTE_COUNT) __builtin_trap();
  return next;
}

static Colour mix(Colour from, Colour to, double amount) {
  return (Colour){from.r + (to.r - from.r) * amount, from.g + (to.g - from.g) * amount,
                  from.b + (to.b - from.b) * amount};
}

static Colour unpack(uint32_t rgb) { return (Colour){rgb >> 16, rgb >> 8 & 255, rgb & 255}; }

static Colour gradient(const uint32_t *stops, double turns) {
  double position = (turns - __builtin_floor(turns)) * STOPS;
  int stop = (int)position;
  return mix(unpack(stops[stop % STOPS]), unpack(stops[(stop + 1) % STOPS]), position - stop);
}

// WebAssembly has no logarithm. The exponent bits give the whole part, and three
// terms of the atanh series give the rest more finely than a colour can show.
static double log_2(double x) {
  union { double value; uint64_t bits; } number = {x};
  int exponent = (int)(number.bits >> 52) - 1023;
  number.bits = (number.bits & ((1ull << 52) - 1)) | 1023ull << 52;
  double t = (number.value - 1) / (number.value + 1), t2 = t * t;
  return exponent + 2.885390082 * t * (1 + t2 * (1.0 / 3 + t2 / 5));
}

// ---- The fractal -----------------------------------------------------------

// Far beyond the usual 4, because smooth colouring is exact only in the limit.
#define ESCAPE 1e6

static struct {
  double x, y, span, seed_x, seed_y, cycles, phase;
  int julia, iterations;
  const uint32_t *palette;
} scene = {.palette = PALETTES[0]};

// The centre of the picture, and its width in the complex plane.
void EXPORT(set_view)(double x, double y, double span, int iterations) {
  scene.x = x;
  scene.y = y;
  scene.span = span;
  scene.iterations = iterations;
}

void EXPORT(set_formula)(int julia, double seed_x, double seed_y) {
  scene.julia = julia;
  scene.seed_x = seed_x;
  scene.seed_y = seed_y;
}

// The palette goes round `cycles` times whenever the escape time doubles.
void EXPORT(set_colours)(unsigned palette, double cycles, double phase) {
  scene.palette = PALETTES[palette % PALETTE_COUNT];
  scene.cycles = cycles;
  scene.phase = phase;
}

// Iterates z = z² + c along with its derivative, which gives both the slope for
// the lighting and the distance to the set.
static Colour colour_at(double x, double y, double pixel) {
  double cx = scene.julia ? scene.seed_x : x, cy = scene.julia ? scene.seed_y : y;
  double dx = 1, dy = 0, dc = scene.julia ? 0 : 1;
  for (int n = 0; n < scene.iterations; n++) {
    double next_dx = 2 * (x * dx - y * dy) + dc, next_x = x * x - y * y + cx;
    dy = 2 * (x * dy + y * dx);
    dx = next_dx;
    y = 2 * x * y + cy;
    x = next_x;
    double z2 = x * x + y * y;
    if (z2 < ESCAPE) continue;

    double time = n + 12 - log_2(log_2(z2));
    Colour colour = gradient(scene.palette, log_2(time) * scene.cycles + scene.phase);
    double z = __builtin_sqrt(z2), dz = __builtin_sqrt(dx * dx + dy * dy);
    if (!(dz > 0 && dz < 1e150)) return colour;

    // The light comes from the upper left. Shadows lean to violet, as grey looks muddy.
    double facing = ((y * dx - x * dy) - (x * dx + y * dy)) / (z * dz) * 0.7071;
    Colour shadow = {colour.r * 0.84, colour.g * 0.6, colour.b * 0.82};
    colour = mix(colour, facing > 0 ? mix(colour, WHITE, 0.14) : shadow, facing * facing);

    // Threads thinner than a pixel would be noise, so they are drawn as a dark outline.
    double distance = z * log_2(z2) * 0.3466 / dz / pixel;
    return mix(colour, INK, 0.6 / (1 + 6 * distance));
  }
  return INK;
}

// Writes `rows` rows of a width × height picture, from row `top`, to `out` as RGBA.
// Each pixel is the mean of `samples` points along its diagonal.
void EXPORT(draw_rows)(uint8_t *out, int width, int height, int top, int rows, int samples) {
  double pixel = scene.span / width, share = 1.0 / samples;
  for (int row = top; row < top + rows; row++) {
    for (int column = 0; column < width; column++) {
      Colour sum = {0, 0, 0};
      for (int i = 0; i < samples; i++) {
        double offset = (i + 0.5) * share;
        double across = column + offset - width / 2.0;
        double down = row + offset - height / 2.0;
        Colour sample = colour_at(scene.x + across * pixel, scene.y - down * pixel, pixel);
        sum = (Colour){sum.r + sample.r, sum.g + sample.g, sum.b + sample.b};
      }
      *out++ = (uint8_t)(sum.r * share);
      *out++ = (uint8_t)(sum.g * share);
      *out++ = (uint8_t)(sum.b * share);
      *out++ = 255;
    }
  }
}
