name: JupyterLite
description: A Python kernel in a worker, behind a service worker.
url: /repl/index.html?kernel=python&code=2**20&execute=1
playbook:
  steps:
    - name: run a cell
      actions: {type: wait, condition: "has_element('.jp-OutputArea-output') && text('.jp-OutputArea-output') === '1048576'"}
