// A module with a variable of every kind.
#include <stdint.h>

enum Colour { RED, GREEN = 5, BLUE };
struct Item { const char *name; int price; enum Colour colour; struct Item *next; unsigned small : 3; int sign : 4; };
int sold = 7;

static int doubled(int value) {
  int result = value * 2;
  return result;
}

int total(struct Item *item, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) {
    sum += doubled(item->price);
    item = item->next;
  }
  return sum;
}

__attribute__((export_name("run"))) int run(int divisor) {
  struct Item pear = {"pear", 30, BLUE, 0, 5, -2};
  struct Item apple = {"apple", 12, GREEN, &pear, 1, 1};
  int grid[2][3] = {{1, 2, 3}, {4, 5, -6}};
  float rate = 0.1f;
  int64_t large = -5000000000;
  char label[8] = "shop";
  int sum = total(&apple, 2);
  sold += grid[1][0] + label[0] + large + rate;
  return sum / divisor;
}

static int is_taken(int slot) { return slot >= 0; }

__attribute__((export_name("spin"))) int spin(void) {
  int slot = 0;
  for (int round = 0; round < 3; round++) slot += round;
  while (is_taken(slot)) {
    slot = (slot + 1) % 64;
  }
  return slot;
}

__attribute__((import_name("grow"))) void grow(void);
__attribute__((export_name("stock"))) void stock(void) { grow(); }
