# What `probar test` runs. The two planted playbooks fail on purpose and are left out; the Debugger tab lists them too.
playbooks: [playbooks/fractal-tour.yaml, playbooks/suite/*.yaml]
