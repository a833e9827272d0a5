// The far corner of a board, which only keys reach.
static int x, y;
int key(int code) {
  if (code == 37 && x > 0) x--;
  if (code == 38 && y > 0) y--;
  if (code == 39 && x < 11) x++;
  if (code == 40 && y < 8) y++;
  if (HAS_BUG && y * 12 + x == 107) __builtin_trap();
  return 0;
}
