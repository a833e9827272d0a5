name: Plant a tree
tags: suite
include: console.yaml
storage: {save: orchard}
playbook:
  steps:
    - name: plant
      actions:
        - {type: click, selector: 'role=button[name="Plant a tree"]'}
        - {type: wait, condition: trees === '1 trees'}
    - name: help
      actions:
        - {type: check, frame: "iframe[title=Help]", selector: label=Show tips}
        - {type: click, selector: 'role=link[name="Help"]'}
        - {type: assert, window: popup, condition: "!element_checked('label=Show tips')"}
