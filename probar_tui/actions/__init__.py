"""What a playbook can do. Each action is one dataclass: its keys in the file, and its `perform`.

base, context         the `Action` class, and what `perform` is given
registry              the list of all actions
pointer, forms, page  mouse and touch; keys and fields; navigation and scripts
waiting, checks       `wait` and `assert`; conditions and their verdicts
network, download     offline; what the page has sent; what it saves
reuse                 `do`
http, shell, output   actions outside the page, and what they do with their output
snapshot, pixels      pictures against baselines
accessible            the accessibility check
variables             `${name}`
detective/            the actions of Doc Detective specs
"""
