functions:
  trees: text('role=status')
events:
  query:
    - {type: click, selector: "pglite-repl >> .cm-content[contenteditable=true]"}
    - {type: type, text: "${sql}"}
    - {type: press, key: Escape}
    - {type: press, key: Enter}
