"""What a module's bytes belong to."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from probar_tui.wasm.demangle import is_rust
from probar_tui.wasm.module import Module
from probar_tui.wasm.places import SourceFile
from probar_tui.wasm.sections import SectionId
from probar_tui.wasm.symbols import Symbols
from probar_tui.wasm.toolchains import library_of, package_of

Grouping = Literal["package", "file", "function", "section"]
_HEADER_BYTES = 8
_STANDARD = {"header", *(kind.name.lower() for kind in SectionId)}
_STRIP = "wasm-opt --strip-debug --strip-producers, or llvm-strip"
_REMOVABLE = (
    ((".debug_",), "debug information", f"Keep a copy for `probar symbolize`, and strip it with {_STRIP}."),
    (("name",), "function names", "Stripping removes them too; stacks from production then need `probar symbolize`."),
    (("linking", "reloc."), "the linker's tables", "Link without --emit-relocs."),
    ((".llvmbc", ".llvmcmd"), "LLVM bitcode", "Build with -Cembed-bitcode=no, or strip it."),
    (("__wasm_bindgen_unstable",), "wasm-bindgen's input", "Ship the module that wasm-bindgen writes."),
)


class Part(NamedTuple):
    """A function, or a section that is not code. What is not a function has its section's name in brackets."""

    package: str
    file: str
    function: str
    section: str
    size_bytes: int


class Removable(NamedTuple):
    what: str
    size_bytes: int
    how: str


def section_sizes(module: Module) -> Counter[str]:
    """Each with its own header. They add up to the file."""
    sizes, start = Counter({"header": _HEADER_BYTES}), _HEADER_BYTES
    for section in module.sections:
        end = section.offset + section.size_bytes
        name = module.section_name(section)
        sizes[f"custom {name}" if section.id is SectionId.CUSTOM and name in _STANDARD else name] += end - start
        start = end
    return sizes


def parts(symbols: Symbols, by: Grouping, file_name: Callable[[SourceFile], str]) -> Iterator[Part]:
    """They add up to the file. Inlined code counts for its caller. Files are looked up only as `by` needs them."""
    module, sizes = symbols.module, section_sizes(symbols.module)

    @cache
    def described(file: SourceFile) -> tuple[str, str]:
        name = file_name(file)
        return name, library_of(name if name == file.path else f"/{name}")

    start = None
    for index, body in module.bodies.items():
        name = symbols.function_name(index)
        names_its_crate = is_rust(module.names.get(index, "")) and package_of(name)
        file = symbols.home_of(index) if by == "file" or (by == "package" and not names_its_crate) else None
        shown, library = described(file) if file else ("(unknown file)", "")
        package = library or package_of(name) or ("(your code)" if file else "(other code)")
        size_bytes = body.stop - (body.start - 1 if start is None else start)
        sizes["code"] -= size_bytes
        yield Part(package, shown, name or f"func[{index}]", "code", size_bytes)
        start = body.stop
    for section, size_bytes in sizes.items():
        label = "[debug information]" if section.startswith(".debug_") else f"[{section}]"
        yield Part(label, label, label, section, size_bytes)


def grouped(found: Iterable[Part], by: Grouping) -> dict[str, int]:
    """Largest first."""
    sizes = Counter[str]()
    for part in found:
        sizes[getattr(part, by)] += part.size_bytes
    return dict(sizes.most_common())


def removable(module: Module) -> list[Removable]:
    """What a browser never runs."""
    sizes = section_sizes(module)
    found = (
        Removable(what, sum(size for name, size in sizes.items() if name.startswith(starts)), how)
        for starts, what, how in _REMOVABLE
    )
    return [item for item in found if item.size_bytes]
