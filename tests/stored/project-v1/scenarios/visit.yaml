version: "1.0"
name: Visit
stages:
  - {name: up, duration: 1s, users: 1 -> 2}
think_time: 50ms
requests:
  - {name: page, path: /, weight: 1, assertions: [status: 200, latency_p95: < 20s]}
