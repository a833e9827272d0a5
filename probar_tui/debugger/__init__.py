"""Pauses a playbook's run and takes commands, for the Debugger tab and the plain prompt alike."""
