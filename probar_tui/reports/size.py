"""What makes a module big, as text and JSON."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_size
from probar_tui.jobs.size import FORMAT_VERSION, ModuleSize, SizeResult

BAR_CELLS = 16


def bar(share: float, cells: int = BAR_CELLS) -> str:
    full, part = divmod(round(share * cells * 8), 8)
    return ("█" * full + " ▏▎▍▌▋▊▉"[part].strip()).ljust(cells)


def share_text(size_bytes: int, total_bytes: int) -> Text:
    share = size_bytes / total_bytes
    return Text.assemble(f"{format_size(size_bytes):>9} ", (f"{share:>6.1%} ", "dim"), (bar(share), "blue"))


def _change(size_bytes: int) -> Text:
    sign, style = ("+", "red") if size_bytes > 0 else ("-", "green") if size_bytes else ("±", "dim")
    return Text(f"{sign}{format_size(abs(size_bytes))}", style)


def _sizes(module: ModuleSize) -> list[tuple[str, int | None]]:
    quality = "" if module.brotli_quality == 11 else f" (quality {module.brotli_quality})"
    return [("", module.size_bytes), ("gzip ", module.gzip_bytes), (f"Brotli{quality} ", module.brotli_bytes)]


def advice_lines(module: ModuleSize) -> Iterator[Text]:
    for what, size_bytes, how in module.removable:
        if size_bytes * 100 >= module.size_bytes:
            yield Text.assemble((f"Can be removed: {what}, {format_size(size_bytes)}. ", "yellow"), how)
    if module.note:
        yield Text(one_line(module.note), "yellow")


def _module_lines(module: ModuleSize, most: int) -> Iterator[Text]:
    heading, before = Text(one_line(module.path), "bold"), _sizes(module.baseline) if module.baseline else []
    for place, (label, size_bytes) in enumerate(_sizes(module)):
        if size_bytes is not None:
            heading.append(f"{' · ' if place else '  '}{label}{format_size(size_bytes)}", "not bold")
            if before and (earlier := before[place][1]) is not None:
                heading.append_text(Text.assemble(" (", _change(size_bytes - earlier), ")", style="not bold"))
    yield heading
    shown = module.changes() if module.baseline else module.items
    for name, size_bytes in list(shown.items())[:most]:
        if module.baseline:
            change, now = _change(size_bytes), module.items.get(name)
            change.align("right", 10)
            fact = "gone" if now is None else format_size(now) if name in module.baseline.items else "new"
            yield Text.assemble("  ", change, (f" {fact:>9}  ", "dim"), one_line(name))
        else:
            yield Text.assemble("  ", share_text(size_bytes, module.size_bytes), " ", one_line(name))
    if rest := list(shown.values())[most:]:
        total = _change(sum(rest)).plain if module.baseline else format_size(sum(rest))
        yield Text(f"  {total:>9} in {count(len(rest), 'more item')}: --top lists them", "dim")
    if module.baseline and not shown:
        yield Text("  Nothing differs in size from the baseline.", "dim")
    yield from (Text("  ") + line for line in advice_lines(module))


def size_lines(result: SizeResult, most: int) -> Iterator[Text]:
    for place, module in enumerate(result.modules):
        if place:
            yield Text()
        yield from _module_lines(module, most)
    if result.max_bytes is not None:
        yield Text(
            f"\n{'✓' if result.passed else '✗'} {limit_text(result)}", "bold green" if result.passed else "bold red"
        )


def limit_text(result: SizeResult) -> str:
    spare_bytes = (result.max_bytes or 0) - result.total_bytes
    subject = "The module is" if len(result.modules) == 1 else "Together the modules are"
    margin = f"{count(abs(spare_bytes), 'byte')} {'under' if spare_bytes >= 0 else 'over'}"
    return f"{subject} {format_size(result.total_bytes)}: {margin} the limit of {format_size(result.max_bytes or 0)}."


def _module_json(module: ModuleSize) -> dict[str, Any]:
    baseline = module.baseline and {
        "path": module.baseline.path,
        "bytes": module.baseline.size_bytes,
        "delta_bytes": module.size_bytes - module.baseline.size_bytes,
        "changes": [{"name": name, "delta_bytes": change} for name, change in module.changes().items()],
    }
    return {
        "path": module.path,
        "bytes": module.size_bytes,
        "gzip_bytes": module.gzip_bytes,
        "brotli_bytes": module.brotli_bytes,
        "brotli_quality": module.brotli_quality,
        "items": [{"name": name, "bytes": size_bytes} for name, size_bytes in module.items.items()],
        "removable": [{"what": what, "bytes": size_bytes, "how": how} for what, size_bytes, how in module.removable],
        "note": module.note or None,
        "baseline": baseline,
    }


def size_json(result: SizeResult) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "passed": result.passed,
        "by": result.by,
        "bytes": result.total_bytes,
        "max_bytes": result.max_bytes,
        "modules": [_module_json(module) for module in result.modules],
    }
