"""Reads WebAssembly binaries without compiling them.

sections  the section headers
contents  imports, exports and function names
checks    what is wrong with a file, or with its imports
"""
