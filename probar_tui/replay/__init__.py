"""Recording a visit, and playing it again. The work in the page is `page/tape*.js`.

recording, saving       the file; taking secrets out of it
tape, recorder, player  one page's tape, written and played
run_recorder            the `RunHook` that records a run
playback, stops         a recording as a `StepSource`, and where it can pause
export                  a recording as a playbook
"""
