# The module is committed, so that `make test` needs no compiler. Needs clang and lld.
CLANG ?= clang

till.wasm: till.c Makefile
	$(CLANG) --target=wasm32 -nostdlib -ffreestanding -fdebug-prefix-map=$(shell $(CLANG) -print-resource-dir)=/usr/include -gdwarf-4 -ffile-prefix-map=$(CURDIR)=/build -Wl,--no-entry -o $@ $<
	chmod a-x $@
