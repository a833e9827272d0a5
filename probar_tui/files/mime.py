"""Our own table, because the system's differs between machines and often lacks or mislabels `.wasm` and `.mjs`.

No type names a charset: a header would override the file's own byte order mark, `<meta>` or `@charset`.
"""

HTML = "text/html"
CSS = "text/css"
JAVASCRIPT = "text/javascript"
JSON = "application/json"
WASM = "application/wasm"
UNKNOWN = "application/octet-stream"

_EXTENSIONS = {
    HTML: "html htm",
    CSS: "css",
    JAVASCRIPT: "js mjs cjs",
    JSON: "json map importmap",
    WASM: "wasm",
    "application/manifest+json": "webmanifest",
    "application/xhtml+xml": "xhtml",
    "application/xml": "xml xsl",
    "application/yaml": "yaml yml",
    "application/toml": "toml",
    "application/pdf": "pdf",
    "application/zip": "zip whl",
    "application/gzip": "gz tgz",
    "application/x-tar": "tar",
    "application/zstd": "zst",
    # Sources are text so that a browser's debugger can show them. Among WebAssembly builds, .ts is not video.
    "text/plain": "txt log wat wit c h cc cpp hpp rs go zig py cs ts tsx jsx glsl vert frag",
    "text/markdown": "md",
    "text/csv": "csv",
    "text/vtt": "vtt",
    "text/wgsl": "wgsl",
    "image/png": "png",
    "image/apng": "apng",
    "image/jpeg": "jpg jpeg",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "image/bmp": "bmp",
    "image/svg+xml": "svg",
    "image/x-icon": "ico",
    "image/ktx2": "ktx2",
    "font/woff": "woff",
    "font/woff2": "woff2",
    "font/ttf": "ttf",
    "font/otf": "otf",
    "audio/mpeg": "mp3",
    "audio/mp4": "m4a",
    "audio/aac": "aac",
    "audio/ogg": "ogg oga opus",
    "audio/wav": "wav",
    "audio/flac": "flac",
    "video/mp4": "mp4 m4v",
    "video/webm": "webm",
    "video/ogg": "ogv",
    "model/gltf+json": "gltf",
    "model/gltf-binary": "glb",
}
_TYPES = {f".{suffix}": kind for kind, extensions in _EXTENSIONS.items() for suffix in extensions.split()}
_COLOURS = {
    WASM: "bold magenta",
    HTML: "blue",
    CSS: "cyan",
    JAVASCRIPT: "yellow",
    "image": "green",
    "audio": "green",
    "video": "green",
    "font": "green",
    "model": "green",
}


def colour_of(mime: str) -> str:
    """The style in which the tree and the dashboard show files of this type."""
    return _COLOURS.get(mime) or _COLOURS.get(mime.partition("/")[0], "")


def extension(name: str) -> str:
    """The last extension of a name or posix path, in lower case and with its dot; empty if there is none."""
    _, dot, ending = name.rpartition(".")
    return f".{ending.lower()}" if dot and "/" not in ending else ""


def mime_type(name: str) -> str:
    return _TYPES.get(extension(name), UNKNOWN)
