"""How a feature takes part in a run.

base          the `RunHook` class
registry      the hooks that every run has
memory        the memory profiler
virtual_time  holds the app's clock for snapshots
"""
