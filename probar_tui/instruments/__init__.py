"""Measures a run from inside its modules, which `page/instruments.js` rewrites as they are compiled.

hook       takes part in a run, and hands what the pages report to the others
messages   those reports
rewriting  the program for pages, and where its probes are in a module
coverage   the lines and functions that ran
leaks      live bytes by the stack that allocated them
trace      calls of imports, steps, requests and memory on one line of time
stored     the last coverage, for the Score tab
"""
