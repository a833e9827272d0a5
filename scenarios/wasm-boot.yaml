# What a browser fetches to start the demo, by more and more people.
name: WASM application boot
root: demo

stages:
  - {name: ramp_up, duration: 8s, users: 1 -> 50}
  - {name: steady, duration: 6s, users: 50}
  - {name: spike, duration: 3s, users: 50 -> 200}
  - {name: recovery, duration: 3s, users: 200 -> 50}

think_time: 10ms

requests:
  - name: page
    path: /
    assertions:
      - status: 200
      - latency_p95: < 100ms
  - {name: styles, path: /style.css}
  - {name: script, path: /app.js}
  - name: module
    path: /fractal.wasm
    assertions:
      - latency_p95: < 500ms
      - header: "content-type" == "application/wasm"
  - {name: worker, path: /worker.js, weight: 0.2}  # Not everyone renders in the background.

assertions:
  - error_rate: < 1%
