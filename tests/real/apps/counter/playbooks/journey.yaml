name: Adding
machine:
  initial: loading
  observe: document.body.dataset.state
  states:
    loading:
    ready:
      final_state: true
      invariants: [wasm_instances() > 0, peak_memory_mb() > 0]
  transitions:
    - {id: boot, from: loading, to: ready}
playbook:
  steps:
    - transitions: [boot]
    - name: add twice
      actions:
        - {type: click, selector: "#add"}
        - {type: click, selector: "#add"}
        - {type: assert, condition: "text('#total') === '14'"}
