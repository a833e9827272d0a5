#include <stdio.h>

int main(void) {
  puts("the counter is broken");
  return CODE;
}
