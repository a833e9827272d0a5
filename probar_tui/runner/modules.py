"""The modules that a run has loaded."""

from probar_tui.browser.tab import Tab
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.visit import Fetched, path_of
from probar_tui.runner.environment import RunEnvironment

_KEPT = 1000


class LoadedModules:
    def __init__(self, environment: RunEnvironment) -> None:
        self.tab: Tab | None = None
        self._environment = environment
        self._urls: dict[str, None] = {}
        self._buffer_sizes: set[int] = set()
        self._has_unknown = False

    def hear(self, report: Report) -> None:
        if report.kind in ("compiled", "instantiated") and len(self._urls) + len(self._buffer_sizes) < _KEPT:
            if report.url:
                self._urls[report.url] = None
            elif report.size is not None:
                self._buffer_sizes.add(int(report.size))
            elif report.status is not None:  # A Response that the app made itself.
                self._has_unknown = True

    def requests(self) -> list[Fetched]:
        """Those that may have given the page a module, also as a buffer."""
        urls = [*(request.url for request in self.tab.requests if not request.failed), *self._urls] if self.tab else []
        urls += self._environment.stacks.files.urls_of(
            path for path in self._environment.served if ".wasm" in path.name
        )
        return [request for url in dict.fromkeys(map(path_of, urls)) if (request := Fetched(url, 200)).is_module]

    def sizes(self) -> list[int] | None:
        """Of each module once, however many threads compiled it. `None` if one is not known. It is for a thread."""
        contents = [self._environment.stacks.files.read(url) for url in list(self._urls)]
        if self._has_unknown or None in contents:
            return None
        fetched = [len(content) for content in set(contents) if content]
        return [*fetched, *(self._buffer_sizes - set(fetched))]
