"""Follows the scripts of each page and worker, as a browser would load them.

That says whether a script is a module, which import map and globals it has, and what its addresses count from.
A script that no page is seen to load is judged alone, and more leniently.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from probar_tui.config.lint_codes import Code, Severity
from probar_tui.core.text import did_you_mean
from probar_tui.files.mime import CSS, JAVASCRIPT, JSON, WASM, mime_type
from probar_tui.lint.facts import FactsOf, Load, Script, known
from probar_tui.lint.importmap import ImportMap, is_bare, joined
from probar_tui.lint.links import base_of, broken
from probar_tui.lint.results import Finding
from probar_tui.lint.site import Site, Target
from probar_tui.lint.v8 import Goal

_WORDING = {
    "import": (Code.UNRESOLVED_IMPORT, "Unresolved import"),
    "dynamic": (Code.UNRESOLVED_IMPORT, "Unresolved import"),
    "importScripts": (Code.UNRESOLVED_IMPORT, "Unresolved import"),
    "worker": (Code.MISSING_WORKER, "Missing worker"),
    "worklet": (Code.MISSING_WORKER, "Missing worklet"),
    "wasm": (Code.MISSING_MODULE, "Missing WebAssembly module"),
}
_GRADES: dict[Goal, Severity] = {"module": "error", "script": "warning"}
_INSTEAD = {
    WASM: "Build for the web, as with `wasm-pack build --target web`.",
    JSON: "Add with {type: 'json'} to the import.",
    CSS: "Link it from the page, or add with {type: 'css'} to the import.",
}
_MOST_COMPARED = 2000
_NODE_MODULES = {"child_process", "crypto", "fs", "module", "os", "path", "perf_hooks", "url", "util", "worker_threads"}


class Member(NamedTuple):
    script: Script
    goal: Goal | None
    url: str
    is_optional: bool = False
    """It is reached through a load that may not be made, such as one in a branch for Node.js."""


@dataclass
class Realm:
    kind: str
    """`page`, `worker` or `worklet`; empty where nothing is seen to load its script."""
    base: str
    import_map: ImportMap = field(default_factory=ImportMap)
    names: set[str] = field(default_factory=set)
    opaque: bool = False


class Realms:
    """Checks the scripts that share one global scope against each other."""

    def __init__(self, site: Site, facts_of: FactsOf) -> None:
        self.findings: dict[Finding, None] = {}
        self.users: dict[str, dict[Script, None]] = {}
        """For each `.wasm`, the scripts that name it, in order."""
        self.reached: set[Script] = set()
        self._site, self._facts_of = site, facts_of
        self._undefined: dict[Script, set[str]] = {}
        self._kinds: dict[Script, str] = {}
        self._followed: dict[tuple[Member, str, str, str], tuple[list[Member], bool]] = {}
        self._workers: dict[tuple[str, Member], bool] = {}
        self._has_module: bool | None = None
        self._mapped: dict[str, str] = {}
        self._shared: set[str] = set()
        """The globals of any script, for those that are judged alone."""

    def follow(self, pages: Iterable[str], scripts: Iterable[str]) -> None:
        for file in pages:
            self._page(file)
        self._start_workers()
        others = [(file, script) for file in scripts if (script := self._facts_of(file).script)]
        others = [(file, script) for file, script in others if script not in self.reached]
        for _, script in others:
            self._shared |= script.assigns | (script.top_level if script.likely == "script" else set())
        for file, script in others:
            url = self._site.url_of(file)
            self._visit(Member(script, None, url), Realm("", url, ImportMap({"": self._mapped})), "")
            names = script.free.keys() - self._shared
            for kind in ("page", "worker", "worklet", "node"):
                names -= known(kind)
            self._undefined[script] = set() if script.opaque else names
        self.findings |= dict.fromkeys(self._undefined_names())
        for finding in [finding for finding in self.findings if finding.severity == "error"]:
            self.findings.pop(finding._replace(severity="warning"), None)  # It was also reached by an optional load.

    def _page(self, file: str) -> None:
        facts = self._facts_of(file)
        if not (page := facts.page):
            return
        base, members = base_of(self._site, file, facts), []
        realm = Realm("page", base, page.import_map.at(base), set(page.ids))
        self._mapped |= realm.import_map.scopes.get("", {})
        for goal, code, spot in page.scripts:
            url = joined(base, code) if isinstance(code, str) else base
            if script := self._script_at(self._site.find(url)) if isinstance(code, str) else code:
                members.append(Member(script, goal, url))
            else:
                realm.opaque = True
                if (target := self._site.find(url)).standing == "file" and mime_type(target.path) != JAVASCRIPT:
                    message, grade = f"{code} is loaded as a script, and is not JavaScript", _GRADES[goal]
                    finding = Finding(
                        spot, grade, Code.UNRESOLVED_IMPORT, message, "Compile it, and load the .js file."
                    )
                    self.findings[finding] = None
        self.findings |= dict.fromkeys(_redeclared([member.script for member in members if member.goal == "script"]))
        self._populate(realm, members)

    def _start_workers(self) -> None:
        while waiting := [key for key, started in self._workers.items() if not started]:
            for kind, member in waiting:
                self._workers[kind, member] = True
                self._populate(Realm(kind, member.url), [member])

    def _populate(self, realm: Realm, members: list[Member]) -> None:
        seen, map_key = set(members), repr(realm.import_map.scopes)
        for member in members:  # It grows meanwhile.
            script = member.script
            more, is_opaque = self._visit(member, realm, map_key)
            realm.opaque |= is_opaque or script.opaque
            realm.names |= script.assigns
            if (member.goal or script.likely) == "script":
                realm.names |= script.top_level
            members += (member for member in more if member not in seen)
            seen.update(more)
        self._shared |= realm.names
        for script, *_ in members:
            self.reached.add(script)
            self._kinds[script] = realm.kind
            # Code that is shared between a page and a worker may use what only one of them has.
            names = self._undefined.get(script, script.free.keys())
            self._undefined[script] = {
                name for name in names if not (realm.opaque or name in known(realm.kind) or name in realm.names)
            }

    def _script_at(self, target: Target) -> Script | None:
        is_script = target.standing in ("file", "case") and mime_type(target.path) == JAVASCRIPT
        return self._facts_of(target.path).script if is_script else None

    def _visit(self, member: Member, realm: Realm, map_key: str) -> tuple[list[Member], bool]:
        """What the script loads into its own realm, and whether any of that is out of sight."""
        key = (member, realm.kind, realm.base.rpartition("/")[0], map_key)
        if key not in self._followed:
            script, goal, *_ = member
            if error := script.errors.get(goal or script.likely) if goal or len(script.errors) == 2 else None:
                self.findings[error] = None
            loaded = [self._load(member, load, realm) for load in script.loads]
            is_opaque = any(
                member is None and load.role in ("import", "dynamic", "importScripts") and not load.names
                for member, load in zip(loaded, script.loads, strict=True)
            )
            self._followed[key] = list(filter(None, loaded)), is_opaque
        return self._followed[key]

    def _load(self, member: Member, load: Load, realm: Realm) -> Member | None:
        site, is_import = self._site, load.role in ("import", "dynamic")
        base = member.url if load.from_script else realm.base
        is_optional = load.guarded or member.is_optional
        doubtful = is_optional or (not realm.kind and (member.script.generated or load.role == "dynamic"))
        severity: Severity = "warning" if doubtful else "error"
        url = realm.import_map.resolve(load.url, base) if is_import else joined(base, load.url)
        if url is None or url.startswith("node:"):
            self._bare(member, load, realm)
            return None
        target = site.find(url)
        if target.standing == "missing" and (load.loose or not (realm.kind or load.from_script)):
            # Its page is not known, and so neither is the folder that the address counts from.
            named = site.index.paths_named(target.path.rpartition("/")[2])
            target = Target("file", named[0]) if named else target
        if target.standing not in ("file", "elsewhere"):
            self._missing(member, load, broken(site, target, base, load.spot, severity, *self._wording(load)), target)
        if target.standing not in ("file", "case"):
            return None
        if mime_type(target.path) == WASM:
            self.users.setdefault(target.path, {})[member.script] = None
        if is_import and not load.typed and mime_type(target.path) != JAVASCRIPT:
            message = f"Unresolved import: {load.url} is not JavaScript, and only a bundler can import it"
            suggestion = _INSTEAD.get(mime_type(target.path), "Bundle it, or fetch() it.")
            self._say(load, severity if realm.kind else "warning", Code.UNRESOLVED_IMPORT, message, suggestion)
        if not (script := self._script_at(target)):
            return None
        found = Member(script, load.goal, url.partition("#")[0], is_optional)
        if load.role in ("worker", "worklet"):
            if realm.kind:
                self._workers.setdefault((load.role, found), False)
            return None
        self._check_names(load, found, realm, severity)
        return found

    def _wording(self, load: Load) -> tuple[Code, str]:
        code, what = _WORDING[load.role]
        return code, f"{what}: {load.url}"

    def _missing(self, member: Member, load: Load, finding: Finding, target: Target) -> None:
        if member.script.generated and load.role == "wasm":
            # Glue has a default address, which a page that passes another never uses.
            beside = self._site.listing(target.path.rpartition("/")[0]).files
            stem = target.path.rpartition("/")[2].removesuffix(".wasm").removesuffix("_bg")
            if any(name.startswith(stem) and ".wasm" in name for name in beside):
                return
            if self._has_module is None:
                self._has_module = any(".wasm" in path for path in self._site.index.paths())
            if self._has_module and load.loose:
                return
            if not self._has_module and "WebAssembly" in member.script.words:
                finding = finding._replace(severity="error")
        elif member.script.generated and load.role == "dynamic":
            return
        self.findings[finding] = None

    def _bare(self, member: Member, load: Load, realm: Realm) -> None:
        is_certain = bool(realm.kind) and not (load.guarded or member.is_optional)
        is_nodes = load.url.startswith("node:") or load.url.partition("/")[0] in _NODE_MODULES
        if is_certain or not (member.script.generated or is_nodes):
            suggestion = 'Add it to a <script type="importmap">, or write a path that starts with ./'
            if realm.kind in ("worker", "worklet"):
                suggestion = f"A {realm.kind} has no import map: write a path that starts with ./"
            elif is_bare(load.url) and self._site.find(joined(member.url, load.url)).standing == "file":
                suggestion = f"Write ./{load.url}"
            message = f"Unresolved import: '{load.url}' is a bare name that no import map gives"
            self._say(load, "error" if is_certain else "warning", Code.BARE_IMPORT, message, suggestion)

    def _check_names(self, load: Load, module: Member, realm: Realm, severity: Severity) -> None:
        own = module.script.exports
        if own is None or not (wanted := [(name, spot) for name, spot in load.names if name not in own]):
            return
        exports, todo, declared = set(own), [module], Counter[str]()
        for script, _, url, _ in todo:  # It grows meanwhile.
            for specifier in script.passes_on:
                there = realm.import_map.resolve(specifier, url) or ""
                if not (inner := self._script_at(self._site.find(there))) or inner.exports is None:
                    return
                if all(inner is not member.script for member in todo):
                    exports |= inner.exports - {"default"}
                    if script is module.script:
                        declared.update(inner.declared_exports)
                    todo.append(Member(inner, "module", there))
        for name, spot in wanted:
            if declared[name] > 1:
                message = f"{load.url} has no export '{name}': two of its `export *` both give one"
                suggestion = f"Say which is meant there, with export {{{name}}} from '...'."
                self.findings[Finding(spot, severity, Code.MISSING_EXPORT, message, suggestion)] = None
            elif name not in exports:
                otherwise = "Export it there." if exports else "It exports nothing: is it a module, built for the web?"
                suggestion = did_you_mean(name, exports if len(exports) < _MOST_COMPARED else (), otherwise)
                message = f"{load.url} has no export '{name}'"
                self.findings[Finding(spot, severity, Code.MISSING_EXPORT, message, suggestion)] = None

    def _say(self, load: Load, severity: Severity, code: Code, message: str, suggestion: str) -> None:
        self.findings[Finding(load.spot, severity, code, message, suggestion)] = None

    def _undefined_names(self) -> Iterator[Finding]:
        for script, names in self._undefined.items():
            kind = self._kinds.get(script, "")
            for name in names:
                if kind != "page" and name in known("page"):
                    suggestion = f"A {kind} does not have it: ask the page with postMessage()."
                elif name in known("node"):
                    suggestion = "Only Node.js has it: build for the web."
                elif owner := next((script for script in self.reached if name in script.top_level), None):
                    suggestion = (
                        f"A module's names are its own: import it from {owner.spot.file}, or set window.{name}."
                    )
                else:
                    nearby = script.words - names if len(script.words) < _MOST_COMPARED else ()
                    suggestion = did_you_mean(name, nearby, "Declare it, or import it.")
                yield Finding(script.free[name], "warning", Code.UNDEFINED, f"'{name}' is not defined", suggestion)


def _redeclared(scripts: list[Script]) -> Iterator[Finding]:
    """A page's plain scripts share one scope, in which a let, const or class may have only one declaration."""
    first_in: dict[str, Script] = {}
    for script in scripts:
        for name in sorted(script.top_level & first_in.keys()):
            if name in script.lexical or name in first_in[name].lexical:
                message = f"'{name}' is already declared in {first_in[name].spot.file}, so none of this script runs"
                suggestion = 'Rename one, or load the scripts with type="module".'
                yield Finding(script.lexical.get(name, script.spot), "error", Code.REDECLARED, message, suggestion)
        first_in = dict.fromkeys(script.top_level, script) | first_in
