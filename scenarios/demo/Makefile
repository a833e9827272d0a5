# Rebuilds fractal.wasm. Needs clang and lld (on Debian: apt install clang lld).
CLANG ?= clang
FLAGS := --target=wasm32 -nostdlib -std=c11 -O2 -Wall -Wextra -Werror

# Only debug information is stripped: the name section keeps stack traces readable.
# The linker writes to a hidden file so that a served module is never half written.
fractal.wasm: src/fractal.c Makefile
	$(CLANG) $(FLAGS) -Wl,--no-entry,--strip-debug -o .$@ $<
	chmod a-x .$@
	mv .$@ $@
