name: Query the saved orchard
tags: suite
include: console.yaml
storage: orchard
timezone: Asia/Tokyo
cases:
  - {name: count, query: "select count(*) + 40 as n from trees", answer: "41"}
  - {name: letters, query: "select upper('oak') || id as n from trees", answer: OAK1}
playbook:
  steps:
    - name: open
      actions: {type: wait, condition: trees === '1 trees'}
    - name: ask
      actions:
        - {type: do, event: query, with: {sql: "${query}"}}
        - {type: assert, condition: "text('role=table >> role=cell') === ${answer}"}
