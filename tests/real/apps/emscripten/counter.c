#include <assert.h>
#include <emscripten.h>
#include <stdlib.h>
#ifdef __EMSCRIPTEN_PTHREADS__
#include <pthread.h>
#endif

static int *total;

static void *start(void *unused) {
  total = calloc(1, sizeof *total);
  return unused;
}

EMSCRIPTEN_KEEPALIVE int add(int amount) { return *total += amount; }

EMSCRIPTEN_KEEPALIVE void crash(void) { assert(*total < 0 && "the counter is broken"); }

int main(void) {
#ifdef __EMSCRIPTEN_PTHREADS__
  pthread_t thread;
  pthread_create(&thread, NULL, start, NULL);
  pthread_join(thread, NULL);
#else
  start(NULL);
#endif
}
