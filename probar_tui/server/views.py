"""The pages that the server writes itself: errors and folder listings."""

from html import escape
from http.client import responses

from probar_tui.core.errors import Problem
from probar_tui.core.text import one_line
from probar_tui.core.units import format_size
from probar_tui.files.mime import HTML, mime_type
from probar_tui.files.resolve import INDEX_NAME, url_for
from probar_tui.files.scan import Listing, join

MAX_ROWS = 5000
_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 46rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem }
table { width: 100%; border-collapse: collapse }
td { padding: .25rem .5rem; border-top: 1px solid #8884 }
td + td { text-align: right; white-space: nowrap }
td + td, .hint, footer { opacity: .7 }
footer { margin-top: 2rem; font-size: .85rem }
"""


def status_line(status: int) -> str:
    return f"{status} {responses.get(status, '')}".strip()


def _text(text: str) -> str:
    return escape(one_line(text))


def _page(title: str, body: str, tag: str) -> bytes:
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">{tag}\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">\n'
        f"<title>{_text(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{_text(title)}</h1>\n{body}\n<footer>probar</footer></body></html>\n"
    ).encode()


def error_page(status: int, problem: Problem, tag: str, home: str) -> bytes:
    body = (
        f'<p>{_text(problem.message)}</p>\n<p class="hint">{_text(problem.hint)}</p>\n<p><a href="{home}">Home</a></p>'
    )
    return _page(status_line(status), body, tag)


def error_text(status: int, problem: Problem) -> bytes:
    return f"{status_line(status)}\n{one_line(problem.message)}\n{one_line(problem.hint)}\n".encode()


def listing_page(folder: str, listing: Listing, tag: str, base: str) -> bytes:
    """Pages come first: one of them is most likely what the visitor is after."""
    files = sorted(listing.files, key=str.casefold)
    pages = [name for name in files if mime_type(name) == HTML]
    folders = [f"{name}/" for name in sorted(listing.folders, key=str.casefold)]
    names = [*pages, *folders, *(name for name in files if mime_type(name) != HTML)]
    rows = ['<tr><td><a href="../">../</a><td><td>'] if folder else []
    for name in names[:MAX_ROWS]:
        stamp = listing.files.get(name)
        kind, size = (mime_type(name), format_size(stamp.size)) if stamp else ("folder", "")
        label = f"<strong>{_text(name)}</strong>" if kind == HTML else _text(name)
        rows.append(f'<tr><td><a href="{url_for(join(folder, name), base)}">{label}</a><td>{kind}<td>{size}')
    note = f"This folder has no {INDEX_NAME}." if names else "This folder is empty."
    if len(names) > MAX_ROWS:
        note += f" These are the first {MAX_ROWS:,} of its {len(names):,} entries."
    table = "\n".join(rows)
    return _page(f"Index of /{join(folder, '')}", f'<p class="hint">{note}</p>\n<table>\n{table}\n</table>', tag)
