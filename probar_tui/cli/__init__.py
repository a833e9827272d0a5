"""The command line: flags in, text and an exit code out. Jobs are imported inside commands, so `--help` is quick.

main, group              the table of commands, and the one place that prints an error
COMMAND.py               one file for each command
options, output          flags that several commands share
next_command             the last line of a result
suite, loading, scoring  from the flags of `test`, `load-test` and `score` to their jobs
suite_output             a suite's result and reports, for `test` and `merge`
suite_progress           its progress line
plain, prompt, keyboard  serving and debugging with no screen
progress, running        progress lines; running a job until it ends or is interrupted
"""
