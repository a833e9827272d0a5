"""Events and results as text, JSON, JUnit and HTML.

console, printer, tables, plot          the streams, and ways to draw
formats, junit, html, failure           the files of `--report`
serving, trace, debuglog, tree          the server
boot, init, lint, memory                an app that starts, or does not
stacks, stack_rows, stops               a stack with its source; the same without Rich; a stop inside a module
size                                    a module's bytes
coverage, mutants, imports              what instrumented runs have found
runs, steps, transcript, grid           runs
suite, suite_html, github               a suite's last lines and JSON; its HTML report; annotations
pauses, reviews, diagram                the debugger; validation; the machine as a picture
replay, bench, load, load_files, score  the other jobs
"""
