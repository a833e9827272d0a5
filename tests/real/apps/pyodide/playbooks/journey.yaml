name: Pyodide
description: CPython as an ES module. The page allocates 80 MB from Python.
machine:
  initial: loading
  observe: "text('#out') === 'loading' ? 'loading' : 'ready'"
  states:
    loading:
    ready:
      final_state: true
      invariants:
        - text('#out') === 'OK 80000000'
        - peak_memory_mb() > 76
  transitions:
    - {id: boot, from: loading, to: ready, timeout_ms: 90s}
assertions:
  path: {expected: [loading, ready]}
