name: SQLite in a worker
description: A module worker whose file storage needs cross-origin isolation. There is no `observe`.
machine:
  initial: loading
  states:
    loading:
      invariants: [crossOriginIsolated]
    ready:
      final_state: true
      invariants: ["text('#out').starts_with('OK')"]
  transitions:
    - id: boot
      from: loading
      to: ready
      assertions: [{type: text_equals, selector: "#out", expected: OK 30000000}]
