root: .
port: 3000
isolation: credentialless
headers: {X-App: lamp}
faults: [{path: /slow/*, delay_ms: 2s}]
lint_rules: [{code: CSS003, severity: off}]
viewports: [400x300]
timeout_ms: 20s
