"""Sees what another server answers a page, and adds to its workers' scripts, as probar's own server would."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Error, Page, Response, Route

from probar_tui.browser.tab import Reply

_NEWS_S = 0.03
_MAX_WORKER_BYTES = 8 * 2**20
"""Playwright's time to carry a body grows with the square of its size."""


async def watch_responses(
    page: Page,
    seen: Callable[[Reply], object],
    is_worker: Callable[[str], bool],
    rewrite: Callable[[bytes], bytes],
    own_scripts: Mapping[str, bytes],
) -> None:
    async def intercept(route: Route) -> None:
        request, path = route.request, urlsplit(route.request.url).path
        with suppress(Error):
            if path in own_scripts:
                await route.fulfill(body=own_scripts[path], content_type="text/javascript")
                return
            if request.resource_type in ("script", "other"):
                await asyncio.sleep(_NEWS_S)  # The page's word that this is a worker comes by another road.
            if not is_worker(request.url):
                await route.fallback()  # `continue_` would pass by the mocks.
                return
            try:
                reply = await route.fetch()
            except Error:  # The driver fetches it, and may not trust a certificate that the browser does.
                await route.fallback()
                return
            if int(reply.headers.get("content-length") or 0) > _MAX_WORKER_BYTES:
                await route.fulfill(response=reply)
                return
            body = await reply.body()
            seen(Reply(request.url, reply.status, _type_in(reply.headers), "worker", body, len(body)))
            await route.fulfill(response=reply, body=rewrite(body) if reply.ok else body)

    def answered(response: Response) -> None:
        headers = response.headers
        is_module = urlsplit(response.url).path.lower().endswith(".wasm") or _type_in(headers) == "application/wasm"
        if response.status >= 400 or (is_module and response.ok):
            length = "" if "content-encoding" in headers else headers.get("content-length", "")
            size_bytes = int(length) if length.isdecimal() else None
            kind = response.request.resource_type
            seen(Reply(response.url, response.status, _type_in(headers) if response.ok else "", kind, None, size_bytes))

    page.on("response", answered)
    await page.context.route("**/*", intercept)


def _type_in(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0]
