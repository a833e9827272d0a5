name: PGlite
description: PostgreSQL with its data in IndexedDB, and a React console in a shadow root.
playbook:
  steps:
    - name: insert
      actions:
        - {type: click, selector: "#plant"}
        - {type: wait, condition: "text('#out') === '1 trees'"}
    - name: reload
      actions:
        - {type: navigate, url: /}
        - {type: wait, condition: "text('#out') === '1 trees'"}
        - {type: wait, selector: ".cm-content[contenteditable=true]"}
