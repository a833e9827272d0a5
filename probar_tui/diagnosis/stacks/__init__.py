"""From a stack trace's text to its source lines.

parsing   the traces of browsers, of Go and of the sanitizers
app_files the app's modules, scripts and their debug information, by address
sources   the source files that debug information names, where probar may show them
resolver  puts those together
hangs     the stack of a thread that never yields, from a profiler's samples
"""
