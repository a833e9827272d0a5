// Every kind of branch, some taken and some not.
#include <stdio.h>

static int classify(int n) {
  switch (n % 4) {
    case 0:
      return 10;
    case 1:
      n += 2;
      break;
    case 2:
      n += 3;
    default:
      n *= 2;
  }
  return n;
}

static int search(const int *items, int count, int wanted) {
  for (int i = 0; i < count; i++) {
    if (items[i] < 0) {
      continue;
    }
    if (items[i] == wanted) {
      return i;
    } else if (items[i] > 100) {
      break;
    }
  }
  return -1;
}

static int drain(int n) {
  while (n > 1000) {
    n /= 2;
  }
  do {
    n--;
  } while (n > 3);
  if (n < 0) {
    goto failed;
  } else {
    n += 1;
  }
  return n;
failed:
  puts("failed");
  return 0;
}

static int rarely(int n) {
  return n * n;
}

int unused(void) {  // dropped
  return 1;  // dropped
}

int main(void) {
  int items[] = {1, 2, 3};
  int sum = classify(1) + classify(3) + search(items, 3, 3) + drain(9);
  if (sum > 500) {
    sum = rarely(sum);
  }
  printf("done %d\n", sum);
  return 0;
}
