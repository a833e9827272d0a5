version: "1.0"
name: Planted trap
description: >
  Fails on purpose, for the debugger's tutorial. It goes round the palettes, until
  the module traps. The debugger stops there, in src/fractal.c.
url: /

playbook:
  steps:
    - name: load
      actions: [{type: wait, condition: "document.body.dataset.state === 'ready'"}]
    - {name: to lagoon, actions: [{type: press, key: c}]}
    - {name: to ember, actions: [{type: press, key: c}]}
    - {name: to aurora, actions: [{type: press, key: c}]}
    - name: back to sunset
      actions:
        - {type: press, key: c}
        - {type: assert, condition: "document.body.dataset.state === 'ready'"}
