// Threads, SIMD and exceptions, as the flags allow.
#include <emscripten.h>
#include <pthread.h>
#include <stdio.h>

typedef float Four __attribute__((vector_size(16)));
volatile int never, gate;

static void *work(void *) {
  gate = never;  // in a thread
  EM_ASM(console.log("done"));
#ifdef __EMSCRIPTEN_PTHREADS__
  __builtin_wasm_memory_atomic_wait32((int *)&gate, 0, -1);
#endif
  return 0;
}

int main() {
  Four four = {1, 2, 3, 4};
  four = four * four;
  if (never) {
    puts("never");  // never
  }
#ifdef __EMSCRIPTEN_PTHREADS__
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
#else
  try {
    throw int(four[1]);
  } catch (int) {
    puts("done");  // caught
  }
#endif
}
