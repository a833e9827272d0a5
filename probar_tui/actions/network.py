"""Actions on the page's connection, and the check on what it has sent."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import NonNegativeInt

from probar_tui.actions.base import Action
from probar_tui.actions.checks import Check, CheckFailure, Verdict
from probar_tui.actions.context import ActionContext
from probar_tui.actions.output import excerpt, keep_as
from probar_tui.browser.failure import Unsupported
from probar_tui.browser.tab import SENT_KEPT, SentRequest
from probar_tui.config.fields import Text
from probar_tui.core.globs import address_matches
from probar_tui.core.text import count

SHOWN_REQUESTS = 5
IN_FLIGHT_MS = 200
"""A request that the last action set off is heard of within this time."""


@dataclass(frozen=True, kw_only=True)
class Connection(Action):
    """Takes the page and its workers off the network, or puts them back on it."""

    is_repeatable = True

    type: Literal["offline", "online"]

    async def perform(self, context: ActionContext) -> None:
        await context.main_tab.set_offline(self.type == "offline")


@dataclass(frozen=True, kw_only=True)
class AssertRequest(Action):
    """Checks that the page or one of its workers has made a request, at any time since it was opened."""

    type: Literal["assert_request"]
    url: Text
    """A glob, such as /api/notes/*."""
    method: Text = ""
    contains: Text | None = None
    """A text that its body must contain."""
    json: Any = None
    """What its body must hold as JSON. It may have more keys."""
    count: NonNegativeInt | None = None
    """Exactly so many must fit. Without it, at least one."""
    var: Text | None = None
    """The variable that keeps the body of the last one."""

    async def perform(self, context: ActionContext) -> None:
        glob, log = context.variables.expand(self.url), context.main_tab.sent
        check = Check(f"request {self.method.upper()} {glob}".replace("  ", " "), self.description)

        def addressed() -> list[SentRequest]:
            return [
                sent for sent in log if address_matches(glob, sent.url) and self.method.upper() in ("", sent.method)
            ]

        def fitting() -> list[SentRequest]:
            return [sent for sent in addressed() if self._body_fits(sent, context)]

        def notes() -> tuple[str, ...]:
            lead = f"{count(len(addressed()), 'request')} had that address:" if addressed() else "The last were:"
            return lead, *(_shown(sent, context) for sent in (addressed() or list(log))[-SHOWN_REQUESTS:])

        async def has_enough() -> bool:
            context.waiting_for = f"the {check.condition}. {' '.join(notes())}".rstrip(".")
            if self._has_body_checks and context.main_tab.engine == "firefox" and addressed():
                raise context.main_tab.cannot("see a request's body")
            return len(fitting()) >= (1 if self.count is None else self.count)

        await context.monitor.soon(has_enough)
        if self.count is not None:
            await context.monitor.pass_time(IN_FLIGHT_MS)
        found = fitting()
        holds = bool(found) if self.count is None else len(found) == self.count
        if self.count is not None or not holds:
            self._require_evidence(addressed(), log.dropped)
        is_sure = len(found) > self.count if self.count is not None else holds
        if not is_sure and (unseen := context.main_tab.unseen_requests(glob)):
            raise Unsupported(f"probar cannot see {unseen}.", "Assert the request's effect on the page instead.")
        if not holds:
            wanted = "one" if self.count is None else str(self.count)
            message = (
                f"Expected {wanted} {check.condition}, and there {'was' if len(found) == 1 else 'were'} {len(found)}."
            )
            raise CheckFailure(message, (Verdict(check, False, notes()),))
        context.seen.append(Verdict(check, holds=True))
        if found:
            keep_as(context, self.var, _text_of(found[-1]))

    @property
    def _has_body_checks(self) -> bool:
        return self.contains is not None or self.json is not None

    def _body_fits(self, sent: SentRequest, context: ActionContext) -> bool:
        if self.contains is not None and context.variables.expand(self.contains) not in _text_of(sent):
            return False
        if self.json is None:
            return True
        try:
            return _holds(json.loads(sent.body or b""), context.variables.expand_data(self.json))
        except (ValueError, RecursionError):
            return False

    def _require_evidence(self, addressed: list[SentRequest], dropped: int) -> None:
        if dropped:
            raise Unsupported(f"The page has made more than the {SENT_KEPT:,} requests that are kept.")
        if self._has_body_checks and any(sent.body is None for sent in addressed):
            hint = "Browsers show a body of text, a form or bytes, but often not a file or a stream."
            raise Unsupported("The browser does not show this request's body.", hint)


def _holds(actual: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(key in actual and _holds(actual[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(actual, list) and len(actual) == len(wanted) and all(map(_holds, actual, wanted))
    return bool(actual == wanted) and isinstance(actual, bool) == isinstance(wanted, bool)


def _text_of(sent: SentRequest) -> str:
    return (sent.body or b"").decode(errors="replace")


def _shown(sent: SentRequest, context: ActionContext) -> str:
    return excerpt(context, f"{sent.method} {sent.url} {_text_of(sent)}")
