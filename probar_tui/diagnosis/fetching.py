"""Another server's answers as evidence."""

import io
import json
from base64 import b64decode
from contextlib import suppress
from functools import partial

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Reply, Tab
from probar_tui.core.waiting import within
from probar_tui.diagnosis.visit import Fetched, path_of

_PIECE_BYTES = 2**19
_MAX_MODULE_BYTES = 256 * 2**20
_PATIENCE_S = 20
_KEPT = "globalThis[Symbol.for('probar.module')]"


def as_evidence(reply: Reply) -> Fetched:
    opener = None if reply.body is None else partial(io.BytesIO, reply.body)
    return Fetched(path_of(reply.url), reply.status, reply.content_type, reply.size_bytes, reply.kind, open=opener)


async def with_body(tab: Tab, reply: Reply) -> Reply:
    """Has the page fetch a module again, with its own cookies and trust. It is needed only to explain a failure."""
    if reply.body is None and reply.status == 200:
        with suppress(PageFailure, TimeoutError):
            body = await within(_fetch(tab, reply.url), _PATIENCE_S)
            return reply._replace(body=body, size_bytes=len(body))
    return reply


async def _fetch(tab: Tab, url: str) -> bytes:
    size_bytes = await tab.evaluate(f"fetch({json.dumps(url)}).then(async (r) => ({_KEPT} = await r.blob()).size)")
    if size_bytes > _MAX_MODULE_BYTES:
        raise PageFailure("The module is too large to read.")
    pieces = []
    for start in range(0, size_bytes, _PIECE_BYTES):
        piece = await tab.evaluate(f"""new Promise((resolve) => {{
            const reader = Object.assign(new FileReader(), {{onloadend: () => resolve(reader.result)}});
            reader.readAsDataURL({_KEPT}.slice({start}, {start + _PIECE_BYTES}));
        }})""")
        pieces.append(b64decode(piece.partition(",")[2]))
    return b"".join(pieces)
