"""Answers the requests that a playbook mocks."""

import asyncio
import json
from collections import Counter
from dataclasses import replace

from probar_tui.actions.context import ActionContext
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import MockReply, Tab
from probar_tui.core.globs import address_matches
from probar_tui.files.mime import mime_type
from probar_tui.playbook.mocks import Mock
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run

_ABORTED = MockReply(0, {}, b"")
_EMBEDDABLE = {"cross-origin-resource-policy": "cross-origin", "cross-origin-embedder-policy": "require-corp"}
"""Without them, a page that is cross-origin isolated would refuse the reply, or a frame or worker made of it."""


class Mocks(RunHook):
    """Each page starts with all of its mocks unused. The result notes any that no request matched."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._ever_used: set[str] = set()

    async def prepare_page(self, tab: Tab) -> None:
        mocks, variables = self._run.playbook.definition.mocks, self._run.variables
        if not mocks:
            return
        globs, uses = [variables.expand(mock.url) for mock in mocks], Counter[int]()

        def matches(url: str) -> bool:
            return "/__probar/" not in url and any(address_matches(glob, url) for glob in globs)

        async def answer(method: str, url: str) -> MockReply | None:
            for index, mock in enumerate(mocks):
                if (
                    mock.method.upper() in ("", method)
                    and uses[index] != mock.times
                    and address_matches(globs[index], url)
                ):
                    uses[index] += 1
                    self._ever_used.add(mock.url)
                    await asyncio.sleep(mock.delay_ms / 1000)
                    try:
                        return _reply(mock, self._run.current_tracker.context)
                    except PageFailure as failure:
                        tab.on_failure(failure)
                        return _ABORTED
            return None

        await tab.mock(matches, answer)

    async def after_finish(self, result: RunResult) -> RunResult:
        unused = {mock.url: None for mock in self._run.playbook.definition.mocks if mock.url not in self._ever_used}
        tab, notes = self._run.tracker and self._run.tracker.tab, []
        for url in unused:
            unseen = tab and tab.unseen_requests(url)
            notes.append(
                f"No request matched the mock of {url}." + (f" probar cannot mock {unseen}." if unseen else "")
            )
        return replace(result, notes=(*result.notes, *notes))


def _reply(mock: Mock, context: ActionContext) -> MockReply | None:
    if not mock.replies:
        return _ABORTED if mock.abort else None
    variables = context.variables
    if mock.file is not None:
        path = context.existing_file(mock.file)
        try:
            kind, body = mime_type(path.name), path.read_bytes()
        except OSError as error:
            raise PageFailure(f"Cannot read '{mock.file}': {error.strerror}.") from error
    elif mock.json is not None:
        kind, body = (
            "application/json",
            json.dumps(variables.expand_data(mock.json), ensure_ascii=False).encode(errors="replace"),
        )
    else:
        kind, body = "text/plain; charset=utf-8", variables.expand(mock.body or "").encode(errors="replace")
    headers = {name.lower(): variables.expand(value) for name, value in mock.headers.items()}
    return MockReply(mock.status or 200, _EMBEDDABLE | {"content-type": kind} | headers, body)
