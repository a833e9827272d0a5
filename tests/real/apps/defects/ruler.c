// A hang: the step can be halved to nothing.
static int step = 4;
static volatile int marks;
int press(int button) {
  if (button == 0 && (HAS_BUG || step > 1)) step /= 2;
  if (button == 1 && step < 16) step = step ? step * 2 : 1;
  if (button == 2) for (int at = 0; at < 100; at += step) marks = at;
  return step;
}
