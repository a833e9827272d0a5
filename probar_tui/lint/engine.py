"""Lints a site, again and again. A file is read anew only when it has changed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from typing import cast

from probar_tui.config.lint_codes import Code
from probar_tui.config.project import Project
from probar_tui.core.text import shorten
from probar_tui.core.units import format_size
from probar_tui.files.access import matcher
from probar_tui.files.mime import extension
from probar_tui.files.scan import join
from probar_tui.files.stamp import Stamp, stamp_of
from probar_tui.lint.facts import Facts, Linter
from probar_tui.lint.glue import check_module
from probar_tui.lint.kinds import KINDS, Scope, kind_of
from probar_tui.lint.links import check_links
from probar_tui.lint.realms import Realms
from probar_tui.lint.results import Finding, LintResult, Spot
from probar_tui.lint.site import Site
from probar_tui.lint.source import PastLimit
from probar_tui.lint.v8 import V8

MAX_MESSAGE_CHARS = 400


@dataclass(frozen=True)
class _Known:
    stamp: Stamp | None
    facts: Facts


class Engine:
    """Lints one site, and keeps each file's facts between runs."""

    def __init__(self, project: Project, scope: Scope, v8: V8) -> None:
        self._project, self._scope, self._v8 = project, scope, v8
        self._known: dict[str, _Known] = {}
        self._rules = [
            (rule, matcher(rule.files, "lint_rules") if rule.files else None) for rule in project.settings.lint_rules
        ]

    def run(self, progress: Callable[[int, int], object] = lambda done, total: None) -> LintResult:
        site, before, self._known = Site(self._project), self._known, {}

        def facts_of(file: str) -> Facts:
            if file not in self._known:
                self._known[file] = self._fresh(site, file, before.get(file))
            return self._known[file].facts

        named = sorted({file for top in self._scope.paths for file in _files(site, top)})
        files = {file: kind for file in named if (kind := kind_of(file)) in self._scope.kinds}
        files = {file: kind for file, kind in files.items() if not _is_packed(site, file)}
        findings: list[Finding] = []
        for done, file in enumerate(files):
            progress(done, len(files))
            findings += facts_of(file).findings
            findings += check_links(site, file, facts_of(file))
        realms = Realms(site, facts_of)
        if {"html", "js", "wasm"} & set(files.values()):
            around = sorted({*named, *_pages_above(site, self._scope.paths)})
            realms.follow(*([file for file in around if kind_of(file) == kind] for kind in ("html", "js")))
        findings += (finding for finding in realms.findings if finding.spot.file in files)
        for file in files:
            findings += check_module(site, file, facts_of, realms)
        ordered = sorted(
            self._graded(findings),
            key=lambda finding: (finding.spot.file, *(n or 0 for n in finding.spot[1:]), finding.code),
        )
        return LintResult(files, tuple(dict.fromkeys(ordered)))

    def _fresh(self, site: Site, file: str, known: _Known | None) -> _Known:
        stamp = site.stamp(file)
        others = known.facts.also_read.items() if known else ()
        if known and stamp and known.stamp == stamp and all(stamp_of(location) == was for location, was in others):
            return known
        return _Known(None if stamp is None or stamp.is_racy() else stamp, self._read(site, file, stamp))

    def _read(self, site: Site, file: str, stamp: Stamp | None) -> Facts:
        kind, spot = KINDS[kind_of(file)], Spot(file)
        try:
            if stamp and stamp.size > kind.max_bytes:
                raise PastLimit(f"it is larger than {format_size(kind.max_bytes)}", spot)
            with open(site.access.locate(file), "rb") as stream:
                content = stream.read()
            return cast(Linter, import_module(f"probar_tui.lint.{kind.module}")).lint(file, content, site, self._v8)
        except PastLimit as limit:
            return Facts([limit.finding])
        except OSError as error:
            message = f"Cannot read it: {error.strerror}"
            return Facts([Finding(spot, "error", Code.UNREADABLE, message, "Check its permissions.")])

    def _graded(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """The last rule that matches decides."""
        for finding in findings:
            severity = next(
                (
                    rule.severity
                    for rule, matches in reversed(self._rules)
                    if fnmatchcase(finding.code, rule.code) and (matches is None or matches(finding.spot.file))
                ),
                finding.severity,
            )
            if severity != "off":
                yield finding._replace(severity=severity, message=shorten(finding.message, MAX_MESSAGE_CHARS))


def _files(site: Site, top: str) -> Collection[str]:
    return [top] if top and site.stamp(top) else list(site.walk(top))


def _is_packed(site: Site, file: str) -> bool:
    return bool(site.settings.encodings and extension(file) and site.packing.of(file, b"", {})[1])


def _pages_above(site: Site, tops: Sequence[str]) -> Iterator[str]:
    """The pages that most likely load what was named, which say how it is loaded."""
    for folder in tops:
        while folder:
            folder = folder.rpartition("/")[0]
            yield from (join(folder, name) for name in site.listing(folder).files if kind_of(name) == "html")
