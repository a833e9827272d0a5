name: Phone
description: On a phone, a swipe turns to the next place. Each state that lasts looks right and is accessible.
browsers: [android]

# The fonts are the machine's own, so a snapshot allows for other letters.
machine:
  initial: loading
  observe: document.body.dataset.state
  states:
    loading: {}
    ready:
      snapshot: {tolerance: 8%}
      accessible: {tab_order: ["#view", "#zoom-in", "#iterations", "#render"]}
    rendering:
      snapshot: {tolerance: 8%, mask: "#view"}
    rendered:
      snapshot: {tolerance: 8%, mask: ["#view", "#gallery"]}
    error:
      snapshot: {tolerance: 12%}
      accessible: true
      final_state: true
  transitions:
    - {id: load, from: loading, to: ready}
    - id: swipe
      from: ready
      to: ready
      actions: {type: swipe, selector: "#view", direction: left}
      assertions: {type: text_equals, selector: "#place", expected: Twin Galaxies}
    - {id: render, from: ready, to: rendering, actions: {type: tap, selector: "#render"}}
    - {id: finish, from: rendering, to: rendered}
    - id: enter_nothing
      from: rendered
      to: error
      actions:
        - {type: type, selector: "#iterations", text: ""}
        - {type: press, selector: "#iterations", key: Enter}

playbook:
  steps:
    - transitions: [load, swipe, render, finish, enter_nothing]
