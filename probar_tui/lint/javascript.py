"""Scripts. V8 judges the syntax, both as a plain script and as a module: which one counts depends on what loads it."""

import json
import re

from probar_tui.config.lint_codes import Code
from probar_tui.core.text import decode
from probar_tui.lint.facts import Facts, Script, known
from probar_tui.lint.loads import Loads
from probar_tui.lint.results import Finding
from probar_tui.lint.scopes import lexical_names, read_names
from probar_tui.lint.site import Site
from probar_tui.lint.source import PastLimit, Source
from probar_tui.lint.syntax_tree import SyntaxTree
from probar_tui.lint.v8 import V8, Goal, Refusal

MINIFIED_LINE = 300
GENERATED_CHARS = 300_000
_GENERATED = re.compile(
    r"__wbindgen_|__wbg_\w+\(|wasmImports|asmLibraryArg|ENVIRONMENT_IS_NODE|__webpack_require__|The Go Authors"
    r"|# sourceMappingURL=|@generated|DO NOT EDIT"
)
_NEEDS_MODULE = re.compile(r"outside a module|Unexpected token 'export'|top level bodies of modules")
_ASSIGNS = re.compile(r"""\b(?:window|self|globalThis)(?:\.|\[["'])([\w$]+)["'\]]*\s*(?:\?\?|\|\|)?=(?!=)""")
_OPAQUE = re.compile(
    r"""createElement\(\s*["'`]script|document\.write|\beval\(|\bwith\s*\(|(?:assign|defineProp\w+)\(\s*(window|self|globalThis)\b"""
    r"""|\b(window|self|globalThis)\[(?!["'])|typeof (define|exports|module)\b|new Go\("""
)
_MAY_LOAD = re.compile(r"import|export|\.wasm|Worker|addModule|WebAssembly")


def lint(file: str, content: bytes, site: Site, v8: V8) -> Facts:
    source = Source(file, decode(content))
    facts = Facts(script=(script := read_script(source, v8)))
    if script.likely == "module" and not json.detect_encoding(content).startswith("utf-8"):
        message = "It is saved as UTF-16 or UTF-32, and a browser reads a module as UTF-8"
        facts.add(source.at(0), "warning", Code.NOT_UTF8, message, "Save it as UTF-8.")
    return facts


def read_script(source: Source, v8: V8) -> Script:
    text = source.text
    try:
        refusals = v8.syntax(text)
    except RecursionError:
        raise PastLimit("its code is nested too deeply for a browser to parse", source.at(0)) from None
    script = Script(source.at(0), generated=_is_generated(text), words=frozenset(re.findall(r"[\w$]+", text)))
    as_script = refusals.get("script")
    if source.file.lower().endswith(".mjs") or (as_script and _needs_module(as_script, refusals.get("module"))):
        script.likely = "module"
    script.errors = {goal: _error(source, goal, refusals, v8) for goal in refusals}
    if len(refusals) == 2:
        script.opaque = True
        return script
    script.opaque = not script.generated and bool(_OPAQUE.search(text))
    script.assigns = set(script.words if script.generated else _ASSIGNS.findall(text))
    if script.generated and not _MAY_LOAD.search(text):
        script.exports = set()
        return script
    tree = SyntaxTree(text)
    Loads(source, tree, script).read()
    if script.generated:
        if any(word.startswith(("__wbindgen", "__wbg_")) for word in script.words):
            script.calls = set(re.findall(r"(?m)^(?!\s*(?:\*|//)).{0,200}?(?<![\w$./])wasm\.([\w$]+)\(", text))
    elif tree.root.has_error:  # Syntax that is newer than the grammar.
        script.assigns |= script.words
    else:
        script.top_level, free, assigned = read_names(tree)
        script.lexical = {name: source.at(offset) for name, offset in lexical_names(tree).items()}
        if script.likely == "script":
            script.assigns |= assigned
        script.free = {name: source.at(offset) for name, offset in free.items() if name not in known("any")}
    return script


def _is_generated(text: str) -> bool:
    dense = sum(len(line) for line in text.split("\n") if len(line) > MINIFIED_LINE and line.count(";") > 3)
    is_minified = dense > max(1000, len(text) / 4)
    return len(text) > GENERATED_CHARS or is_minified or bool(_GENERATED.search(text))


def _needs_module(as_script: Refusal, as_module: Refusal | None) -> bool:
    return as_module is None or bool(_NEEDS_MODULE.search(as_script.message))


def _error(source: Source, goal: Goal, refusals: dict[Goal, Refusal], v8: V8) -> Finding:
    message, line, column = refusals[goal]
    other = refusals.get("script" if goal == "module" else "module")
    suggestion = "Mend the code there, or just before it: the browser runs none of this script."
    if goal == "script" and _needs_module(refusals[goal], other):
        suggestion = (
            "It is a module: load it with <script type=\"module\">, import, or new Worker(url, {type: 'module'})."
        )
    elif goal == "module" and other and other.message == message:
        _, line, column = other
    elif goal == "module":
        _, line, column = v8.place_in_module(source.text)
        if not other:
            suggestion = "A module is strict code. Mend it there, or load it as a plain script."
    spot = source.at(source.offset(line or 1, column or 1))
    return Finding(spot, "error", Code.JS_SYNTAX, f"Syntax error: {message}", suggestion)
