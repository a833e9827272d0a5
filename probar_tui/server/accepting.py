"""What to do when accepting a connection fails. asyncio tells only the loop's exception handler."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned

WARN_EVERY_S = 30


def handle_accept_errors(
    is_ours: Callable[[int], bool], bus: Bus, listen_again: Callable[[], object]
) -> Callable[[], None]:
    """For the listening sockets whose descriptors pass `is_ours`. Returns the function that ends this."""
    loop = asyncio.get_running_loop()
    previous, warned_at = loop.get_exception_handler(), -float("inf")

    def handle(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        nonlocal warned_at
        if "socket" not in context or not is_ours(context["socket"].fileno()):
            if previous:
                previous(loop, context)
            else:
                loop.default_exception_handler(context)
        elif context["message"] == "Accept failed on a socket":
            # On Windows, asyncio closes the listener after a client has reset its connection (CPython issue 93821).
            loop.call_soon(listen_again)
        elif time.monotonic() - warned_at > WARN_EVERY_S:  # It comes once for each connection that waits.
            warned_at = time.monotonic()
            message = f"Cannot accept more connections: {getattr(context.get('exception'), 'strerror', None)}."
            bus.publish(Warned("server", Problem(message, "They wait until others close. Raise `ulimit -n`.")))

    def restore() -> None:
        if loop.get_exception_handler() is handle:
            loop.set_exception_handler(previous)

    loop.set_exception_handler(handle)
    return restore
