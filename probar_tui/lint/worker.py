"""The process behind `live`. For each job it sends its progress, and then the result, or None if that is as before."""

import os
import time
from queue import SimpleQueue
from typing import Any

from probar_tui.core.child import hear_parent, tell_parent
from probar_tui.core.errors import ProbarError
from probar_tui.lint.engine import Engine
from probar_tui.lint.v8 import V8

PROGRESS_S = 0.25


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    jobs: SimpleQueue[Any] = SimpleQueue()
    hear_parent(jobs.put)
    project, scope, node = jobs.get()
    engine, last, told_s = Engine(project, scope, V8(node)), None, 0.0

    def progress(done: int, total: int) -> None:
        nonlocal told_s
        if not done or time.monotonic() - told_s > PROGRESS_S:
            told_s = time.monotonic()
            if done:
                tell_parent((done, total))

    while True:
        result = engine.run(progress)
        tell_parent(None if result == last else result)
        last = result
        jobs.get()


if __name__ == "__main__":
    try:
        main()
    except ProbarError as error:
        tell_parent(error)
