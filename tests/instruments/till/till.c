// A module with branches to cover, checks to mutate, and an allocator.
typedef unsigned long size_t;
#define EXPORT(name) __attribute__((export_name(#name))) name

__attribute__((import_name("beep"))) void beep(void);
extern char __heap_base;
static char *top = &__heap_base;

void *malloc(size_t size) { return (top += size) - size; }
void free(void *block) {}

int EXPORT(price)(int count) {
  int total = count * 30;
  if (count > 9) {
    total -= 50;  // bulk
  } else {
    total += 4;  // postage
  }
  return total;
}

int EXPORT(tax)(int total) {
  return total / 5;  // unchecked
}

int EXPORT(refund)(int total) {
  return total - 1;  // never called
}

int EXPORT(count_down)(int from) {
  int beeps = 0;
  for (unsigned left = from; left != 0; left--) beeps++;  // may loop
  return beeps;
}

static void fail(void) { __builtin_trap(); }

int EXPORT(crash)(void) {
  beep();
  fail();
  return 1;  // after the trap
}

static void *cache[3];
static int cached;
static void keep_receipt(void) { malloc(1000); }  // leaks
static void fill_cache(void) { if (cached < 3) cache[cached++] = malloc(5000); }
static void scratch(void) { free(malloc(9000)); }

void EXPORT(serve)(int leaks) {
  if (leaks) keep_receipt();
  fill_cache();
  scratch();
  beep();
}
