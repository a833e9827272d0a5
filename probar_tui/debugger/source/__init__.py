"""Stopping inside a module, in Chromium.

controller  decides at each halt of a thread whether to ask the user, to step on or to let it run
modules     the modules that the threads have, and the breakpoints in them
stepper     a step by line, into or out
stop        what the user sees: frames and variables
machine     a stopped frame's locals and memory
"""
