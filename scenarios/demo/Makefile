# Rebuilds fractal.wasm. Needs clang and lld (on Debian: apt install clang lld).
CLANG ?= clang
FLAGS := --target=wasm32 -nostdlib -std=c11 -O2 -Wall -Wextra -Werror
# -g gives stacks their source lines, and lets the debugger stop in the C. The rest keeps this machine's paths out.
DEBUG := -g -ffile-prefix-map=$(CURDIR)=. -fdebug-prefix-map=$(shell $(CLANG) -print-resource-dir)=/usr/include

# The linker writes to a hidden file so that a served module is never half written.
fractal.wasm: src/fractal.c Makefile
	$(CLANG) $(FLAGS) $(DEBUG) -c -o .fractal.o $<
	$(CLANG) --target=wasm32 -nostdlib -Wl,--no-entry -o .$@ .fractal.o
	rm .fractal.o
	chmod a-x .$@
	mv .$@ $@
