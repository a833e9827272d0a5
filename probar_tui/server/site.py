"""Answers a request from the served folder."""

import asyncio

from aiohttp import web

from probar_tui.config.settings import Settings
from probar_tui.core.errors import Problem
from probar_tui.files.access import Access
from probar_tui.files.mime import HTML
from probar_tui.files.packed import Packing
from probar_tui.files.resolve import Resolution, resolve, resolve_navigation, unreadable, url_for
from probar_tui.files.scan import join, list_folder
from probar_tui.page import profiler
from probar_tui.server import views
from probar_tui.server.answer import Answer, redirect, vary_by_navigation, written
from probar_tui.server.content import ContentCache
from probar_tui.server.events import Route
from probar_tui.server.inject import client_tag, is_navigation
from probar_tui.server.pages import Pages
from probar_tui.server.shaping import Pace
from probar_tui.server.static import Serving, answer_file

_ASKED_BY_BROWSERS = frozenset(
    {
        "favicon.ico",
        "apple-touch-icon.png",
        "apple-touch-icon-precomposed.png",
        ".well-known/appspecific/com.chrome.devtools.json",
    }
)


class Site:
    """The served folder as HTTP: files, listings, redirects and errors."""

    def __init__(self, access: Access, settings: Settings, pages: Pages, pace: Pace | None) -> None:
        self.profile = profiler(settings.memory_counter) if settings.profiles_memory else ""
        self._access, self._pages, self._pace = access, pages, pace
        self._spa = settings.spa
        self._may_vary = "vary" not in map(str.lower, settings.headers)
        self._contents = ContentCache()
        self._packing = Packing(access, settings.encodings)

    async def answer(self, request: web.BaseRequest, url_path: str, headers: dict[str, str]) -> Answer:
        found = resolve(self._access, url_path)
        if found.rule != "file" and is_navigation(request.headers):
            found = resolve_navigation(self._access, found, spa=self._spa)
        answer = await self._answer(request, found, headers)
        return answer._replace(route=Route(found.rule, found.searched))

    def error(
        self, request: web.BaseRequest, status: int, problem: Problem, headers: dict[str, str], *, heals: bool = True
    ) -> Answer:
        """A page for a person, with the client so that it reloads when the file comes; plain text for a program."""
        if self._may_vary:
            vary_by_navigation(headers)
        if is_navigation(request.headers):
            page = views.error_page(
                status, problem, self._healing_tag() if heals else "", url_for("", self._access.base)
            )
            answer = written(request, status, page, HTML, headers)
        else:
            answer = written(request, status, views.error_text(status, problem), "text/plain", headers)
        return answer._replace(problem=problem)

    async def _answer(self, request: web.BaseRequest, found: Resolution, headers: dict[str, str]) -> Answer:
        base = self._access.base
        if found.problem and found.rule == "refused":
            return self.error(request, 403, found.problem, headers)
        if found.problem:
            answer = self.error(request, 404, found.problem, headers)
            answer = answer._replace(file=found.path if found.searched else None)
            return answer._replace(problem=None) if found.path in _ASKED_BY_BROWSERS else answer
        if found.rule in ("redirect", "entry"):
            return redirect(
                request, url_for(found.path if found.rule == "entry" else join(found.path, ""), base), headers
            )
        try:
            if found.stamp is None:
                return await self._listing(request, found.path, headers)
            version = self._pages.version  # Before the file is read, so that a page is never older than its mark.
            content = await self._contents.get(self._access.locate(found.path), found.stamp)
        except OSError as error:
            status = {FileNotFoundError: 404, PermissionError: 403}.get(type(error), 500)
            return self.error(request, status, unreadable(found.path, error), headers)._replace(file=found.path)
        try:
            kind, encoding = self._packing.of(found.path, content.data, request.headers)
            return await answer_file(
                request,
                Serving(
                    path=found.path,
                    kind=kind,
                    encoding=encoding,
                    version=version,
                    base=base,
                    pace=self._pace,
                    profile=self.profile,
                    may_vary=self._may_vary,
                ),
                content,
                headers,
            )
        finally:
            if content.file:
                content.file.close()

    async def _listing(self, request: web.BaseRequest, folder: str, headers: dict[str, str]) -> Answer:
        access, tag = self._access, self._healing_tag() if is_navigation(request.headers) else ""
        page = await asyncio.to_thread(
            lambda: views.listing_page(folder, list_folder(access, folder), tag, access.base)
        )
        if self._may_vary:
            vary_by_navigation(headers)
        return written(request, 200, page, HTML, headers)

    def _healing_tag(self) -> str:
        return client_tag(self._pages.version, self._access.base, reload_on_any=True)
