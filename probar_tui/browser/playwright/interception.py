"""Sees what another server answers a page, and adds to its workers' scripts, as probar's own server would."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Error, Page, Response, Route

from probar_tui.browser.tab import Reply

_NEWS_S = 0.03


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
            worker = is_worker(request.url)
            if not (worker or path.lower().endswith(".wasm")):
                await route.continue_()
                return
            try:
                reply = await route.fetch()
            except Error:
                await route.abort()
                return
            body, kind = await reply.body(), reply.headers.get("content-type", "").partition(";")[0]
            seen(Reply(request.url, reply.status, kind, "worker" if worker else request.resource_type, body))
            await route.fulfill(response=reply, body=rewrite(body) if worker and reply.ok else body)

    def answered(response: Response) -> None:
        if response.status >= 400:
            seen(Reply(response.url, response.status, "", response.request.resource_type, None))

    page.on("response", answered)
    await page.context.route("**/*", intercept)
