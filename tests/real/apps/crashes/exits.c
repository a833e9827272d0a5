#include <emscripten.h>
#include <stdlib.h>

static void frame(void) { exit(CODE); }

int main(void) { emscripten_set_main_loop(frame, 0, 1); }
