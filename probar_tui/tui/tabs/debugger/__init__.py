"""The Debugger tab: a playbook, one step at a time, in a real browser."""
