name: sql.js
description: Emscripten glue in a classic script. The page writes a 40 MB row, then shows SQLite's version.
machine:
  initial: loading
  observe: "text('#out').starts_with('OK') ? 'ready' : 'loading'"
  states:
    loading:
    ready:
      final_state: true
      invariants:
        - {description: Memory has grown to hold the row, condition: peak_memory_mb() > 38}
  transitions:
    - {id: boot, from: loading, to: ready, event: wasm_ready}
playbook:
  steps:
    - transitions: [boot]
      capture: [{var: shown, from: "#out"}]
    - name: Query
      actions:
        - type: script
          var: answer
          code: |
            const db = new (await initSqlJs()).Database();
            return db.exec("select 6 * 7")[0].values[0][0];
assertions:
  output:
    - {var: shown, matches: '^OK 3\.\d+'}
    - {var: answer, equals: 42}
