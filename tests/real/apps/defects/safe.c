// A hidden sequence of eight presses. No code is reached for the first time until the last.
static const int SECRET[] = {2, 0, 3, 1, 1, 3, 0, 2};
static int right;
int press(int button) {
  right = button == SECRET[right] ? right + 1 : 0;
  if (right < 8) return 0;
  if (HAS_BUG) __builtin_trap();
  return right = 0;
}
