"""Why a page is blank: what pages report, joined with their requests and their modules.

report, visit             one message from a page; all the evidence about one load
boot, listener, served    gathering it in a driven browser, or from the user's own
causes, modules, crashes  from evidence to a cause and a remedy
errors, runtimes/         what is thrown on purpose, allowed, or a crash of some runtime
watch, pairing, fetching  hearing a page that probar drives
remedies                  errors whose remedy is not at their line
stale_cache               a save that a service worker hides
stacks/                   stack traces, with their source lines
memory                    the memory profile
"""
