"""Pauses a run and takes commands, for the Debugger tab and the plain prompt alike.

controller    the `RunHook` that pauses
breakpoints   where it pauses
pauses        a pause, and the events
commands      what the user can answer
source/       stopping inside a module
timeline      going back to an earlier step
side_effects  asks before a shell or HTTP action runs twice
"""
