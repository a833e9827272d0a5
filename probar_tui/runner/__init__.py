"""Plays a playbook in a browser.

runner                     the one loop
run, environment           one run's state; its browser, server and project
page_factory               makes a run's pages
step, sources/             one thing to do; where steps come from
hook, hooks/               how features take part; the hooks that every run has
tracker, rules             which state the app is in, and whether the graph allows it
executor, monitor          performing actions; judging conditions in the page
frame_monitor, page_code   conditions in frames and popups; the JavaScript that a monitor sends
deadline, clock            a step's time limit; the app's clock
modules                    the modules that a run has loaded
closing, teardown          the checks and the actions that end a run
outcome, explain, masking  a step's result, why it failed, and hiding secrets
results, events            what a run gives back
"""
