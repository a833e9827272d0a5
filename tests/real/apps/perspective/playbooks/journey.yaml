name: Perspective
description: A wasm-bindgen user interface in shadow roots, and a C++ engine in a worker.
playbook:
  steps:
    - name: load
      actions: {type: wait, condition: "text('#out') === '200 days'"}
    - name: sum by station
      actions:
        - {type: drag, selector: "#active-columns .column-selector-draggable", to: "#group_by"}
        - {type: wait, condition: "text('regular-table tbody').includes('19,900')"}
