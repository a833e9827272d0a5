"""Modules: what a bad one really is, where an invalid one fails, and what a good one uses and weighs."""

import io
import re
import zlib
from concurrent.futures import ThreadPoolExecutor

from probar_tui.config.lint_codes import Code
from probar_tui.core.units import format_size
from probar_tui.lint.facts import Facts, Module
from probar_tui.lint.results import Spot
from probar_tui.lint.site import Site
from probar_tui.lint.source import PastLimit
from probar_tui.lint.v8 import V8
from probar_tui.wasm.checks import check_file
from probar_tui.wasm.contents import custom_sections, read_exports, read_imports

_DEBUG = re.compile(r"name|\.debug_.*|sourceMappingURL|external_debug_info")


def lint(file: str, content: bytes, site: Site, v8: V8) -> Facts:
    facts, spot, stream = Facts(), Spot(file), io.BytesIO(content)
    if diagnostic := check_file(stream):
        is_cut = diagnostic.code == "module-cut-short"
        where = f" (offset {len(content):#x})" if is_cut else " (bad magic number at offset 0)"
        facts.add(
            spot,
            "error",
            Code.INVALID_WASM if is_cut else Code.NOT_WASM,
            f"It {diagnostic.what}{where}",
            diagnostic.remedy,
        )
        return facts
    with ThreadPoolExecutor(1) as beside:
        packed = beside.submit(zlib.compress, content, wbits=31)
        refusal, features = v8.wasm(content)
    if refusal:
        reason, _, offset = refusal.rpartition(" @+")
        message = f"Invalid at offset {int(offset):#x} ({offset}): {reason}" if offset.isdecimal() else refusal
        suggestion = "Build it again; if it uses a proposal that browsers lack, turn that off."
        facts.add(spot, "error", Code.INVALID_WASM, message, suggestion)
        return facts
    try:
        custom, exports = custom_sections(stream), {export.name for export in read_exports(stream)}
        facts.module = Module(read_imports(stream), exports, "shared memory" in features, "dylink.0" in custom)
    except ValueError as error:
        raise PastLimit(str(error), spot) from error
    sizes = f"Size: {format_size(len(content))}, {format_size(len(packed.result()))} with gzip"
    facts.add(spot, "info", Code.SIZE, sizes, "Have your host send it compressed; `wasm-opt -Oz` may shrink it.")
    if features:
        suggestion = "A browser that lacks one of them refuses the whole module."
        facts.add(spot, "info", Code.FEATURES, f"Uses {', '.join(features)}", suggestion)
    if debug := {name: size_bytes for name, size_bytes in custom.items() if _DEBUG.fullmatch(name)}:
        message = f"Debug sections take {format_size(sum(debug.values()))}: {', '.join(debug)}"
        facts.add(spot, "info", Code.DEBUG_SECTIONS, message, "They name stack frames. Strip them for a release.")
    return facts
