// A boundary value: the shelf after the last one.
static int shelves[73];
int submit(int shelf) {
  if (shelf < 0 || shelf > (HAS_BUG ? 73 : 72)) return -1;
  if (shelf >= sizeof shelves / sizeof *shelves) __builtin_trap();
  return ++shelves[shelf];
}
