name: The kernel's requests
tags: suite
url: /repl/index.html?kernel=python
mocks:
  - {url: /api/scores, method: POST, json: {rank: 7301}}
playbook:
  steps:
    - name: post from Python
      actions:
        - {type: wait, selector: .jp-CodeConsole-banner >> text=WebAssembly}
        - type: type
          selector: .jp-CodeConsole-promptCell >> role=textbox
          text: >-
            from pyodide.http import pyfetch;
            (await (await pyfetch('/api/scores', method='POST', body='{"name": "Ada"}')).json())['rank']
        - {type: key_down, key: Shift}
        - {type: press, key: Enter}
        - {type: key_up, key: Shift}
        - {type: wait, selector: .jp-OutputArea-output >> text=7301}
        - {type: assert_request, url: /api/scores, method: POST, json: {name: Ada}}
