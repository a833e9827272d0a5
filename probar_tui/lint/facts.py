"""What a linter learns from one file alone, and the protocol that they all keep."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from probar_tui.config.lint_codes import Code, Severity
from probar_tui.files.stamp import Stamp
from probar_tui.lint.importmap import ImportMap
from probar_tui.lint.results import Finding, Spot
from probar_tui.lint.v8 import V8, Goal
from probar_tui.wasm.contents import Import

if TYPE_CHECKING:
    from probar_tui.lint.site import Site

Role = Literal["import", "dynamic", "importScripts", "worker", "worklet", "wasm"]


class Link(NamedTuple):
    url: str
    spot: Spot
    needed: bool = True
    navigates: bool = False
    integrity: str = ""


class Load(NamedTuple):
    """A script's use of another file."""

    role: Role
    url: str
    spot: Spot
    from_script: bool = True
    """Whether the URL counts from the script's own address, and not from its page's or worker's."""
    goal: Goal | None = "module"
    guarded: bool = False
    """The script looks ready to do without it."""
    names: tuple[tuple[str, Spot], ...] = ()
    typed: bool = False
    """An import that has `with {type: ...}`."""
    loose: bool = False
    """Only a name in a string, so the folder that it counts from is not known."""


@dataclass(eq=False)
class Script:
    spot: Spot
    errors: dict[Goal, Finding] = field(default_factory=dict)
    likely: Goal = "script"
    generated: bool = False
    loads: list[Load] = field(default_factory=list)
    exports: set[str] | None = None
    """None where they could not be read."""
    passes_on: list[str] = field(default_factory=list)
    """The modules of its `export * from`."""
    declared_exports: set[str] = field(default_factory=set)
    """Those of `exports` that it declares in the export statement."""
    top_level: set[str] = field(default_factory=set)
    lexical: dict[str, Spot] = field(default_factory=dict)
    """Those of `top_level` that are declared with let, const or class."""
    assigns: set[str] = field(default_factory=set)
    """What it puts on the global object."""
    free: dict[str, Spot] = field(default_factory=dict)
    opaque: bool = False
    """It may define globals that cannot be seen here."""
    words: frozenset[str] = frozenset()
    provides: dict[str, set[str]] | None = None
    """The import object of its one instantiation, where that is written out in full."""
    minified_imports: list[set[str]] = field(default_factory=list)
    calls: set[str] = field(default_factory=set)
    """The exports that wasm-bindgen's glue uses."""


class Embedded(NamedTuple):
    """A page's script: written in the page, or at an address."""

    goal: Goal
    code: Script | str
    spot: Spot


@dataclass
class Page:
    base: str = ""
    scripts: list[Embedded] = field(default_factory=list)
    import_map: ImportMap = field(default_factory=ImportMap)
    ids: set[str] = field(default_factory=set)


class Module(NamedTuple):
    imports: list[Import]
    exports: set[str]
    shares_memory: bool
    links_at_run_time: bool


@dataclass(eq=False)
class Facts:
    findings: list[Finding] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    page: Page | None = None
    script: Script | None = None
    module: Module | None = None
    also_read: dict[str, Stamp | None] = field(default_factory=dict)
    """Other files on the disk that these facts depend on."""

    def add(self, spot: Spot, severity: Severity, code: Code, message: str, suggestion: str) -> None:
        self.findings.append(Finding(spot, severity, code, message, suggestion))


FactsOf = Callable[[str], Facts]


class Linter(Protocol):
    """Each is a module of this package. It may raise `PastLimit`."""

    def lint(self, file: str, content: bytes, site: "Site", v8: V8) -> Facts: ...


@cache
def known(kind: str) -> frozenset[str]:
    """The globals of `any` script, or of a `page`, `worker`, `worklet` or `node`; or the properties of `css`."""
    return frozenset(json.loads(Path(__file__).with_name("names.json").read_bytes())[kind].split())
