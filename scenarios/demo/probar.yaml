# What `probar test` runs. planted-bug.yaml is left out because it fails on purpose; the Debugger tab lists both.
playbooks: [playbooks/fractal-tour.yaml]
