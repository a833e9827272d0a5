# What `probar test` runs. planted-bug.yaml is left out because it fails on purpose; the Debugger tab lists it too.
playbooks: [playbooks/fractal-tour.yaml, playbooks/suite/*.yaml]
