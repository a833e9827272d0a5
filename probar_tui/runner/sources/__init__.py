"""Where a run's steps come from.

base              the `StepSource` protocol
registry          the sources that a playbook can ask for
listed            the steps that a playbook lists
planned, planner  steps chosen to cover the machine
"""
