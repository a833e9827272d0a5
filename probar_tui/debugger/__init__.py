"""Pauses a run and takes commands, for the Debugger tab and the plain prompt alike.

controller    the `RunHook` that pauses
breakpoints   where it pauses
pauses        a pause, its answers and the events
timeline      going back to an earlier step
side_effects  asks before a shell or HTTP action runs twice
"""
