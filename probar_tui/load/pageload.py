"""A project's scenarios, and a new one from the requests that a real page has just made."""

from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from probar_tui.config.project import Project
from probar_tui.core.storage import write_atomically
from probar_tui.server.events import RequestServed
from probar_tui.server.inject import OWN_PREFIX, is_navigation

SCENARIO_FOLDER = "scenarios"
MOST_REQUESTS = 200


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


def write_scenario(project: Project, requests: Iterable[RequestServed]) -> Path:
    import yaml

    made = Counter(request.url for request in requests)
    scenario = {
        "name": "Page load",
        "stages": [
            {"name": "ramp", "duration": "10s", "users": "1 -> 50"},
            {"name": "steady", "duration": "10s", "users": 50},
        ],
        "requests": [
            {"path": url, **({"weight": min(times, 1000)} if times > 1 else {})}
            for url, times in list(made.items())[:MOST_REQUESTS]
        ],
        "assertions": ["error_rate < 1%", "latency_p95 < 500ms"],
    }
    names = (f"page-load-{number}.yaml" if number > 1 else "page-load.yaml" for number in count(1))
    path = next(path for path in (project.folder / SCENARIO_FOLDER / name for name in names) if not path.exists())
    write_atomically(path, yaml.safe_dump(scenario, sort_keys=False, allow_unicode=True))
    return path
