"""Reads WebAssembly binaries without compiling them."""
