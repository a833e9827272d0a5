name: Screens
description: The layout and the colours hold on larger screens, light and dark.
viewports: [tablet, desktop]
themes: [light, dark]

playbook:
  setup:
    - {type: wait, selector: "#render:enabled"}
  steps:
    - name: ready
      actions:
        - {type: snapshot, tolerance: 8%, mask: "#view"}
        - {type: accessible, checks: contrast}
