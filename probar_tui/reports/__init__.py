"""Events and results as text, JSON, JUnit and HTML.

console, printer, tables, plot          the streams, and ways to draw
commands                                commands for the user to copy
formats, junit, html, failure           the files of `--report`
serving, trace, debuglog, tree          the server
boot, init, lint, memory                an app that starts, or does not
stacks, stack_rows, stops               a stack with its source; the same without Rich; a stop inside a module
size                                    a module's bytes
coverage, mutants, imports              what instrumented runs have found
runs, steps, transcript, grid           runs
suite, suite_html, github               a suite's last lines and JSON; its HTML report; annotations
pauses, reviews, diagram                the debugger; validation; the machine as a picture
load, load_files, scenario              a load test, its files, and a scenario that was written
replay, bench, exploring, score         the other jobs
"""
