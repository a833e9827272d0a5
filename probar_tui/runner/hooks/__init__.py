"""The hooks that every run has. `runner/hook.py` has their base class.

registry      the list of them
app_errors    fails a step when the app crashes, and feeds the memory profile
virtual_time  holds the app's clock for snapshots
"""
