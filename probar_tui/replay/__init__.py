"""Recording a visit, and playing it again. The work in the page is `page/tape*.js`.

recording, saving       the file; taking secrets out of it
tape, recorder, player  one page's tape, written and played
run_recorder            the `RunHook` that records a run
spare_page              a second page, which makes going back quick
playback, stops         a recording as a `StepSource`, and where it can pause
following, settling     following its input alone; waiting for a page on its own clock
step_actions            a step's actions, as a recording keeps them
comparison, errors      what is compared and what is left out; errors against the recorded ones
learning, verdict       the trial replay of `record`; what a replay found
drafting, export        a recording as a playbook; trying that playbook
"""
