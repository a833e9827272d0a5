version: "1.0"
name: Fractal tour
description: >
  Explores, renders in the worker, and recovers from a bad input. There are no
  steps here, so probar plans paths that cover every transition it can cause.
url: /

functions:
  can_render: "!$('#render').disabled"
  can_explore: "!$('#zoom-in').disabled"
  canvas_is_painted: "$('#view').getContext('2d').getImageData(480, 360, 1, 1).data[3] === 255"
  iterations_in_field: "Number($('#iterations').value)"
  iterations_drawn: "Number(text('#depth'))"
  pictures_kept: "$('#gallery').children.length"
  heap_mb: "parseFloat(text('#heap'))"

events:
  zoom_clicked: [{type: click, selector: "#zoom-in"}]
  render_clicked: [{type: click, selector: "#render"}]
  next_clicked: [{type: click, selector: "#next"}]
  dismiss_clicked: [{type: click, selector: "#dismiss"}]
  too_many_entered:
    - {type: type, selector: "#iterations", text: "99999"}
    - {type: press, selector: "#iterations", key: Enter}
  word_entered:
    - {type: type, selector: "#iterations", text: lots}
    - {type: press, selector: "#iterations", key: Enter}

machine:
  id: fractal_tour
  initial: loading
  observe: document.body.dataset.state

  states:
    loading:
      description: The module is on its way
      invariants:
        - {description: The loading screen is up, condition: "has_element('#loading:not([hidden])')"}
        - {description: Render is disabled, condition: "!can_render()"}
    ready:
      description: The view can be moved or rendered
      invariants:
        - {description: The canvas is painted, condition: canvas_is_painted()}
        - {description: Render is enabled, condition: can_render()}
        - {description: No error is shown, condition: "!element_visible('#error')"}
        - description: The field shows the iterations drawn
          condition: iterations_in_field() === iterations_drawn()
    rendering:
      description: The worker draws at full quality
      invariants:
        - {description: The progress bar is shown, condition: "element_visible('#progress')"}
        - {description: The controls are locked, condition: "!can_render() && !can_explore()"}
    rendered:
      description: The finished picture is on the canvas
      final_state: true
      invariants:
        - {description: Every row has arrived, condition: "$('#progress').value === 1"}
        - {description: The gallery has the picture, condition: pictures_kept() >= 1}
        - {description: The heap has grown to hold it, condition: heap_mb() > 3}
        - {description: Exploring is possible again, condition: can_explore()}
    error:
      description: A message says what went wrong
      invariants:
        - {description: The error is shown, condition: "element_visible('#error')"}
        - {description: It gives advice, condition: "text('#error-message').length > 0"}
        - {description: Render is disabled, condition: "!can_render()"}

  # An event that is not under `events` is one that the app causes by itself.
  transitions:
    - {id: load, from: loading, to: ready, event: wasm_ready}
    - {id: zoom_in, from: ready, to: ready, event: zoom_clicked}
    - {id: render, from: ready, to: rendering, event: render_clicked}
    - {id: finish, from: rendering, to: rendered, event: worker_done}
    - {id: next_place, from: rendered, to: ready, event: next_clicked}
    - {id: enter_too_many, from: ready, to: error, event: too_many_entered}
    - {id: enter_a_word, from: rendered, to: error, event: word_entered}
    - {id: dismiss, from: error, to: ready, event: dismiss_clicked}
    - {id: load_fails, from: loading, to: error, event: wasm_load_failed}
    - {id: render_fails, from: rendering, to: error, event: worker_failed}

  forbidden:
    - {from: loading, to: rendering, reason: There is no module to render with yet}
    - {from: ready, to: rendered, reason: Only the worker makes a full-quality picture}
    - {from: error, to: rendering, reason: An error has to be dismissed first}
