"""Reads WebAssembly binaries without compiling them.

sections      the section headers
contents      imports, exports and function names
checks        what is wrong with a file, or with its imports
module        a module in memory: its custom sections, and where each function lies
instructions  where each instruction of a function starts
symbols       from an offset to its source lines, by whatever debug information there is
stepping      the offsets at which a debugger should stop
dwarf/        DWARF: lines, inlined calls and variables
sourcemap     source maps, of modules and of JavaScript
places        what those two say of an offset
demangle      the names of Rust's and C++'s functions
toolchains    what built a module, and which code is a library's
filenames     a module's name from one build to the next
size          what a module's bytes belong to
"""
