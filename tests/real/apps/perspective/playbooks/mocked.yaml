name: Rows from a server
tags: suite
url: /?rows=api/rain.json
locale: de-DE
mocks:
  - {url: /api/rain.json, json: [{Station: Coast, Rain: 1234.5}, {Station: Hills, Rain: 2.5}], delay_ms: 100}
playbook:
  steps:
    - name: load
      actions:
        - {type: wait, condition: "text('role=status') === '2 days'"}
        - {type: assert_request, url: /api/rain.json, count: 1}
        - {type: wait, condition: "text('regular-table tbody').includes('1.234,5')"}
