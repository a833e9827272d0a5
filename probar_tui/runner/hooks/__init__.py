"""The runner's own hooks. `runner/hook.py` has their base class.

registry      those that every run has
app_errors    fails a step when the app crashes, and feeds the memory profile
mocks         answers the requests that a playbook mocks
storage       saves and loads cookies, local storage and IndexedDB
details       for the HTML report only: each step's picture, and every request
virtual_time  holds the app's clock for snapshots
"""
