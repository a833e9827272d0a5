"""A project's scenarios, and a new one from the requests that a real page has just made."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from probar_tui.config.project import Project
from probar_tui.core.exchange import Exchange
from probar_tui.core.storage import unused_path
from probar_tui.files.access import Access
from probar_tui.files.resolve import resolve, resolve_navigation
from probar_tui.load.plan import Plan, Request
from probar_tui.server.events import RequestServed
from probar_tui.server.inject import OWN_PREFIX, is_navigation

SCENARIO_FOLDER = "scenarios"
AS_A_PAGE = {"Accept": "text/html,*/*;q=0.8"}
_ANY_ADDRESS = "http://localhost"


def scenario_files(project: Project) -> list[Path]:
    folders = {project.folder / SCENARIO_FOLDER, project.build_folder / SCENARIO_FOLDER}
    folders = {
        folder for folder in folders if project.root.is_relative_to(folder.parent) or folder.parent == project.folder
    }
    return sorted(path for folder in folders for path in folder.glob("*") if path.suffix.lower() in (".yaml", ".yml"))


def last_page_load(log: Iterable[RequestServed]) -> list[RequestServed]:
    """From the newest navigation on. The server keeps no request's body, so only GETs are taken."""
    taken: list[RequestServed] = []
    for served in log:
        headers = served.request_headers
        if is_navigation(headers) and headers.get("Sec-Fetch-Dest", "document") == "document":
            taken = [served]
        elif taken and headers.get("User-Agent") == taken[0].request_headers.get("User-Agent"):
            taken.append(served)
    return [
        other
        for other in taken
        if other.method == "GET" and other.status < 400 and not other.url.startswith(OWN_PREFIX)
    ]


def as_navigations(plan: Plan, project: Project) -> Plan:
    """Asks as a browser does for each path of the local app that only a navigation finds: a single-page app's route."""
    access = Access(project.root, project.settings)

    def adapted(request: Request) -> Request:
        path = "/" + request.path.partition("?")[0].removeprefix(access.base).lstrip("/")
        found = resolve(access, access.base.rstrip("/") + path)
        is_route = found.problem and not resolve_navigation(access, found, spa=project.settings.spa).problem
        if is_route and not project.settings.is_proxied(path) and "accept" not in map(str.lower, request.headers):
            return replace(request, headers={**AS_A_PAGE, **request.headers})
        return request

    return replace(plan, requests=tuple(map(adapted, plan.requests)))


def write_scenario(project: Project, requests: Sequence[RequestServed]) -> Path:
    from probar_tui.load.drafting.draft import draft  # pydantic is slow to import.

    exchanges = [
        Exchange(
            method=served.method,
            url=_ANY_ADDRESS + served.url,
            headers={name.lower(): value for name, value in served.request_headers.items()},
            body=b"",
            status=served.status,
            reply_headers={name.lower(): value for name, value in served.response_headers.items()},
            reply_text="",
        )
        for served in requests
    ]
    path = unused_path(project.folder / SCENARIO_FOLDER, "page-load")
    draft("Page load", exchanges, _ANY_ADDRESS, {}, is_local=True).write(path)
    return path
