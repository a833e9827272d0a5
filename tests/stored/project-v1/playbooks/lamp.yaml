version: "1.0"
name: Lamp
functions:
  colour: getComputedStyle(document.querySelector('#switch')).backgroundColor
events:
  pressed: [{type: click, selector: "#switch"}]
machine:
  initial: "off"
  observe: document.body.dataset.state
  states:
    "off": {invariants: ["has_element('#switch')"]}
    "on": {invariants: ["colour === 'rgb(255, 204, 0)'"], snapshot: true, final_state: true}
  transitions:
    - {id: light, from: "off", to: "on", event: pressed}
  forbidden:
    - {from: "on", to: "off"}
performance: {max_transition_time_ms: 20s}
