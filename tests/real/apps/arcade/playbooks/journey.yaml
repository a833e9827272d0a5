name: Arcade
description: Emscripten with WebGL and OpenAL. A point is scored when a tone has ended.
playbook:
  steps:
    - name: load
      actions: {type: wait, condition: "text('#out') === 'ready'"}
    - name: first tone
      actions:
        - {type: click, selector: "#view"}
        - {type: wait, condition: "text('#out') === '10 points'"}
    - name: second tone
      actions:
        - {type: click, selector: "#view"}
        - {type: wait, condition: "text('#out') === '20 points'"}
