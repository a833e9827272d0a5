"""Recording a visit, and playing it again. The work in the page is `page/tape*.js`.

recording   the file                       deck      a tab's tape: records it, plays it, holds its time
stops       where a replay can pause       playback  a recording as a run, held to a playbook if there is one
export      a recording as a playbook
"""
