"""What every layer shares. It knows of no feature.

errors, events           errors with a place and a hint; the bus
text, units, globs       wording; sizes and durations; patterns of paths
frames                   a call stack, with its source lines
storage, ring            atomic writes; a bounded log and a bounded set
process, child, waiting  users' commands; our own processes; time limits
editor, desktop          opening the user's editor and browser; whether this is CI
variables, exchange      `${name}` and secrets; a request with its reply
"""
