"""Why a page is blank: what pages report, joined with their requests and their modules.

report, visit             one message from a page; all the evidence about one load
boot, listener, served    gathering it in a driven browser, or from the user's own
causes, modules, crashes  from evidence to a cause and a remedy
stacks                    stack traces
memory, profiling         the memory profile
"""
