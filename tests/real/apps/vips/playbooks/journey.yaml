name: wasm-vips
description: Emscripten with threads and side modules.
playbook:
  steps:
    - name: resize
      actions:
        - {type: wait, condition: "text('#out') === 'ready'"}
        - {type: upload, selector: "#picture", path: picture.png}
        - {type: wait, condition: "text('#out') === '100 by 50, WEBP'"}
