"""Playwright's selector engine, as a script for the page's own world, where conditions run.

Playwright offers it to its locators only. Its text is a string in the driver's bundle, and is read from there so that
a condition and an action cannot disagree on what a selector matches.
"""

import ast
from functools import cache

from probar_tui.core.storage import package_folder
from probar_tui.page import script

QUERY = "window.__probarQuery"
"""What `page/query.js` offers."""
ENGINE = "window.__probarEngine"


def plain_installation() -> str:
    """A statement, after which a page takes plain selectors: one id, class or tag."""
    return f"void ({QUERY} ??= {script('query')});"


@cache
def installation() -> str:
    """A statement, after which a page takes every selector. It is a third of a megabyte, so it is sent on demand."""
    bundle = (package_folder("playwright") / "driver/package/lib/coreBundle.js").read_bytes()
    inside = bundle.index(b"var InjectedScript = class")
    line = bundle[bundle.rindex(b"\n", 0, inside) : bundle.index(b"\n", inside)].decode()
    source = ast.literal_eval(line.partition(" = ")[2].removesuffix(";"))
    engine = f"() => {{ const module = {{}}; {source}\nreturn {{InjectedScript, finder: {script('finder')}}}; }}"
    return f"{{ {plain_installation()} void ({ENGINE} ??= {engine}); }}"
