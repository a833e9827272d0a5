"""What built a module, and which code is a library's."""

import re

from probar_tui.wasm.module import Module

# The first whose sign is among the module's imports, exports, names and producers.
_DEBUG_FLAGS = (
    (rb"tinygo|TinyGo", "Build without -no-debug."),
    (rb"runtime\.wasmExit|Go cmd/compile", "Go writes no debug information for WebAssembly; its panics have lines."),
    (rb"mono_wasm_", "Build with -p:WasmNativeDebugSymbols=true -p:WasmNativeStrip=false."),
    (
        rb"__wbindgen|__wbg_|wasm-bindgen",
        "Build with `debug = true` in Cargo's profile, and pass --keep-debug to wasm-bindgen"
        " (wasm-pack: dwarf-debug-info = true; Trunk: data-keep-debug).",
    ),
    (
        rb"rustc|rust_panic|rust_begin_unwind",
        "Build with `debug = true` and no `strip` in Cargo's profile, or rustc -g.",
    ),
    (rb"emscripten_|stackSave|\x01a\x01[a-zA-Z]\x00", "Build with emcc -g, or -gseparate-dwarf, or -gsource-map."),
    (rb"~lib/|__rtti_base|\x03env\x05abort", "Build with asc --debug --sourceMap."),
    (rb"\x03Zig|\x03zig", "Build without -fstrip."),
    (rb"clang", "Compile with clang -g, and link without --strip-debug or -s."),
)
_TELLING_SECTIONS = ("import", "export", "name", "producers")

# Each has the package's name as its one group, or has none and takes the name beside it.
_LIBRARY_PATHS = [
    (re.compile(pattern), name)
    for pattern, name in (
        (r"/registry/src/[^/]+/([^/]+?)-\d+\.\d+\.\d+[^/]*/", ""),
        (r"\.cargo/git/checkouts/([^/]+)-[0-9a-f]+/", ""),
        (r"/rust/deps/([^/]+?)-\d+\.\d+\.\d+", ""),
        (r"(?:^/?rustc/[^/]+|/rustlib/src/rust|^)/?library/(core|alloc|std|\w+(?=/(?:[\w-]+/)?src/))", ""),
        (r".*node_modules/((?:@[^/]+/)?[^/]+)/", ""),
        (r"(?:^|/)(?:vendor|third[_-]?party|_deps|vcpkg_installed|\.conan2?|cache/ports)/([^/]+)", ""),
        (r"/pkg/mod/([^@]+)@|^([\w.-]+\.\w+/[^@]+)@v\d", ""),
        (r"/include/c\+\+/|/libcxx(?:abi)?/", "libc++"),
        (r"(?:^|/)system/(?:lib|include)/|/sysroot/|wasi-?(?:sdk|libc|sysroot)|/libc-(?:top|bottom)-half/", "libc"),
        (r"^(?:.*/)?~lib/", "AssemblyScript's library"),
        (r"(?:/go(?:root|-[\d.]+)?/src/|^)(?:runtime|syscall|internal|reflect|sync)/[^:]*\.(?:go|s)$", "Go's library"),
        (r"/zig[^/]*/(?:lib/)?(?:std|compiler_rt)/", "Zig's library"),
        (r"^/(?:usr/(?:include|lib|share|local/go)|emsdk|rustc)/|/\.rustup/", "the toolchain"),
    )
]
_RUNTIME_NAMES = re.compile(
    r"<*&?(?:core|std|alloc|__rustc|dlmalloc|hashbrown|wasm_bindgen|js_sys|web_sys|console_error_panic_hook)::"
    r"|<[^ ]+ as (?:core|std|alloc)::(?:slice|ops::function|panic)|rust_(?:panic|begin_unwind|oom)|_?_[a-z_]|~lib/"
    r"|runtime[._]|syscall[_/]js\.|wasm_(?:pc_f_loop|export_)|panic$|dynCall_|legal(?:stub|func)\$|emscripten_"
    r"|(?:dl)?(?:malloc|calloc|realloc|free|memalign)$|(?:abort|sbrk|exit|memcpy|memset|memmove|strlen)$"
    r"|operator (?:new|delete)|(?:go[_:]buildid|gcWriteBarrier|callRet|memeqbody|cmpbody|memchr)$"
    r"|(?:type|internal|sync|syscall|fmt|strconv|strings|bytes|errors|time|os|io|math|unicode|reflect|sort|slices)"
    r"(?:[_/:][\w/]*)?\.\D"
)
_PACKAGE_IN_NAME = re.compile(r"^<*&?(?:mut |dyn )?(\w+)::| as (\w+)::|^(~lib)/|^([\w./-]+?)\.[\w(_]")


def debug_advice(module: Module) -> str:
    """How this module's toolchain adds debug information."""
    parts = (section for section in module.sections if module.section_name(section) in _TELLING_SECTIONS)
    signs = b"".join(module.data[section.offset : section.offset + section.size_bytes] for section in parts)
    usual = "Build with -g (clang, emcc), `debug = true` (Cargo) or --sourceMap (asc)."
    return next((advice for sign, advice in _DEBUG_FLAGS if re.search(sign, signs)), usual)


def library_of(path: str) -> str:
    """The dependency or runtime that a source file belongs to, going by its path; else empty."""
    for pattern, name in _LIBRARY_PATHS:
        if found := pattern.search(path):
            return name or found[found.lastindex or 0]
    return ""


def is_runtime(function: str) -> bool:
    """For a function whose source file is not known."""
    return bool(_RUNTIME_NAMES.match(function)) and not function.startswith(("__original_main", "__main_argc"))


def package_of(function: str) -> str:
    """The crate, namespace or Go package in a demangled name; else empty."""
    found = _PACKAGE_IN_NAME.search(function)
    return found[found.lastindex or 0] if found else ""
