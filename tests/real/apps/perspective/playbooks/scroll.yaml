name: Scroll the grid
tags: suite
playbook:
  steps:
    - name: load
      actions: {type: wait, selector: regular-table >> text=Hills}
    - name: scroll
      actions:
        - {type: assert, condition: "!has_element('regular-table >> text=\"199\"')"}
        - {type: scroll, selector: regular-table, by: [0, 9000]}
        - {type: wait, selector: 'regular-table >> text="199"'}
