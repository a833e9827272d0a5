#include <stdlib.h>

int main(void) {
  int *counter = malloc(sizeof *counter);
  free(counter);
  return *counter;
}
