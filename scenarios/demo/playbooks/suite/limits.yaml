name: Limits
description: The field takes its lowest value, and the zoom stops at 1×, however often it is lowered.

playbook:
  setup:
    - {type: wait, selector: "#render:enabled"}
  steps:
    - name: Take the fewest iterations
      actions:
        - {type: type, selector: "#iterations", text: "50"}
        - {type: press, selector: "#iterations", key: Enter}
        - {type: assert, condition: "text('#depth') === '50'"}
    - name: Zoom out past the end
      actions:
        - {type: click, selector: "#zoom-out", count: 8}
        - {type: assert, condition: "text('#zoom') === '1×'"}
