"""The job behind `probar size`: what makes each module big."""

import asyncio
import gzip
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import brotli

from probar_tui.config.project import Project
from probar_tui.core.errors import InputError, Location, short_path
from probar_tui.core.events import Bus
from probar_tui.core.text import decode
from probar_tui.diagnosis.stacks.app_files import READING
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.files.access import is_private
from probar_tui.jobs.modules import open_module
from probar_tui.jobs.result import JobResult
from probar_tui.wasm import size
from probar_tui.wasm.filenames import lasting_name
from probar_tui.wasm.size import Grouping, Part, Removable
from probar_tui.wasm.toolchains import debug_advice

FORMAT_VERSION = 1
BEST_BROTLI_UP_TO_BYTES = 4 * 2**20
"""Its best quality takes about 2 s for each MB."""
_MODULE = re.compile(r"(?<!\.debug)\.wasm(\.gz|\.br)?$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Options:
    project: Project
    module: Path | None = None
    """Without it, every module in the served folder."""
    by: Grouping = "package"
    baseline: Path | None = None
    max_bytes: int | None = None
    compresses: bool = True


@dataclass(frozen=True, kw_only=True)
class ModuleSize:
    path: str
    size_bytes: int
    items: dict[str, int]
    """Largest first. They add up to `size_bytes`."""
    gzip_bytes: int | None = None
    brotli_bytes: int | None = None
    brotli_quality: int | None = None
    removable: Sequence[Removable] = ()
    note: str = ""
    parts: Sequence[Part] = field(default=(), repr=False)
    baseline: "ModuleSize | None" = None

    def changes(self) -> dict[str, int]:
        """By how much each item differs from the baseline's, the largest difference first."""
        before = self.baseline.items if self.baseline else {}
        changes = {name: self.items.get(name, 0) - before.get(name, 0) for name in {**self.items, **before}}
        return {name: changes[name] for name in sorted(changes, key=lambda name: -abs(changes[name])) if changes[name]}


@dataclass(frozen=True, kw_only=True)
class SizeResult(JobResult):
    modules: Sequence[ModuleSize]
    by: Grouping
    max_bytes: int | None

    @property
    def total_bytes(self) -> int:
        return sum(module.size_bytes for module in self.modules)


async def run(options: Options, _bus: Bus) -> SizeResult:
    return await asyncio.to_thread(_run, options)


def _run(options: Options) -> SizeResult:
    paths = [options.module] if options.module else list(_modules_in(options.project.root))
    if not paths:
        raise InputError("There is no .wasm file in this folder.", "Build the app.", Location(options.project.root))
    earlier = _read_baseline(options.baseline, options) if options.baseline else []
    modules = [_measure(path, options) for path in paths]
    modules = [replace(module, baseline=_counterpart(module, earlier, len(modules))) for module in modules]
    if options.baseline and not any(module.baseline for module in modules):
        hint = "Name the one module to compare with it."
        raise InputError("No module here has the name of one in the baseline.", hint, Location(options.baseline))
    fits = options.max_bytes is None or sum(module.size_bytes for module in modules) <= options.max_bytes
    return SizeResult(passed=fits, modules=modules, by=options.by, max_bytes=options.max_bytes)


def _modules_in(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not is_private(name) and name != "node_modules")
        for name in sorted(filter(_MODULE.search, names)):
            if not (name.endswith((".gz", ".br")) and name[:-3] in names):
                yield Path(folder, name)


def _measure(path: Path, options: Options) -> ModuleSize:
    stacks = Stacks(options.project)
    with READING:
        symbols, folder, _ = open_module(path, stacks)
        parts = list(size.parts(symbols, options.by, lambda file: stacks.sources.locate(file, folder).name))
        module, note = symbols.module, symbols.trouble
        is_vague = not (symbols.dwarf or symbols.source_map) if options.by == "file" else not symbols.has_names
        if is_vague and options.by != "section" and not note:
            unknown = "which file each function is from" if symbols.has_names else "what its functions are called"
            note = f"It does not say {unknown}. {debug_advice(module)}"
    measured = ModuleSize(
        path=short_path(path.absolute()),
        size_bytes=len(module.data),
        items=size.grouped(parts, options.by),
        removable=size.removable(module),
        note=note,
        parts=parts,
    )
    if not options.compresses:
        return measured
    quality = 11 if len(module.data) <= BEST_BROTLI_UP_TO_BYTES else 7
    return replace(
        measured,
        gzip_bytes=len(gzip.compress(module.data, 9)),
        brotli_bytes=len(brotli.compress(module.data, quality=quality)),
        brotli_quality=quality,
    )


def _read_baseline(path: Path, options: Options) -> list[ModuleSize]:
    if path.is_dir():
        return [_measure(module, options) for module in _modules_in(path)]
    if path.suffix.lower() != ".json":
        return [_measure(path, options)]
    hint, where = "Write it with `probar size --report FILE.json`.", Location(path)
    try:
        data = json.loads(decode(path.read_bytes()))
        if data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError("This baseline is in a newer format than this probar reads.", "Update probar.", where)
        if data["by"] != options.by:
            raise InputError(f"This baseline is by {data['by']}.", f"Pass --by {data['by']}, or write it again.", where)
        return [
            ModuleSize(
                path=str(module["path"]),
                size_bytes=int(module["bytes"]),
                items={str(item["name"]): int(item["bytes"]) for item in module["items"]},
                gzip_bytes=module["gzip_bytes"] and int(module["gzip_bytes"]),
                brotli_bytes=module["brotli_bytes"] and int(module["brotli_bytes"]),
            )
            for module in data["modules"]
        ]
    except OSError as error:
        raise InputError(f"Cannot read this file: {error.strerror}.", hint, where) from error
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError("This is not a result of `probar size`.", hint, where) from error


def _counterpart(module: ModuleSize, earlier: Sequence[ModuleSize], module_count: int) -> ModuleSize | None:
    """A bundler gives each build's file a new name."""
    same = [other for other in earlier if other.path == module.path] or [
        other for other in earlier if lasting_name(other.path) == lasting_name(module.path)
    ]
    return next(iter(earlier if len(earlier) == module_count == 1 else same), None)
