"""The browser itself. Checked against Chromium 156.

It sends an `error` event when it has put off a ResizeObserver's work until the next frame. Nothing has gone wrong.
"""

import re

from probar_tui.diagnosis.runtimes.base import Runtime

RUNTIME = Runtime(on_purpose=re.compile(r"ResizeObserver loop (completed with undelivered|limit exceeded)"))
