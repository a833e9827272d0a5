name: Controls
description: Each button and shortcut changes the view as it says, in all three engines and within budget.
browsers: [chrome, firefox, safari]

functions:
  previews: "performance.getEntriesByName('preview').map((one) => one.duration).sort((a, b) => a - b)"
  preview_p95_ms: "previews()[Math.ceil(previews().length * 0.95) - 1]"
  # Seconds of drawing for each preview, against someone who asks for one a second.
  rtf: "previews().reduce((sum, ms) => sum + ms) / previews().length / 1000"

playbook:
  setup:
    - {type: wait, selector: "#render:enabled"}
  steps:
    - name: Zoom with the buttons
      actions:
        - {type: click, selector: "#zoom-in"}
        - {type: assert, condition: "text('#zoom') === '2×'"}
        - {type: click, selector: "#zoom-out"}
        - {type: assert, condition: "text('#zoom') === '1×'"}
    - name: Zoom with the keys
      actions:
        - {type: press, selector: "#view", key: "="}
        - {type: assert, condition: "text('#zoom') === '2×'"}
    - name: Go on, and reset
      actions:
        - {type: click, selector: "#next"}
        - {type: assert, condition: "text('#place') === 'Twin Galaxies'"}
        - {type: click, selector: "#reset"}
        - {type: assert, condition: "text('#place') === 'The Whirlpool'"}
    - name: Return to a picture in the gallery
      actions:
        - {type: click, selector: "#render"}
        - {type: wait, selector: ".shot"}
        - {type: click, selector: "#next"}
        - {type: click, selector: ".shot"}
        - {type: assert, condition: "text('#place') === 'The Whirlpool'"}

performance:
  rtf_target: 1
  max_memory_mb: 16

performance_assertions:
  - {name: preview p95, condition: preview_p95_ms() < 2000, failure_reason: A preview keeps the page waiting}
