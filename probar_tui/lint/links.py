"""Does each address in a page or a style sheet lead to a file, and to the bytes that its hash promises?"""

import re
from collections.abc import Iterator

from probar_tui.config.lint_codes import Code, Severity
from probar_tui.lint.facts import Facts, Link
from probar_tui.lint.importmap import joined
from probar_tui.lint.results import Finding, Spot
from probar_tui.lint.site import Site, Target

_HASH = re.compile(r"(sha(?:256|384|512))-([\w+/-]+)")


def broken(site: Site, target: Target, base: str, spot: Spot, severity: Severity, code: Code, what: str) -> Finding:
    """`what` names the use and its address, as in `Broken link: ./a.css`."""
    if target.standing == "refused":
        return Finding(spot, severity, Code.NOT_SERVED, f"{what} is not served", target.hint)
    if target.standing == "case":
        suggestion = f"Write {site.relative(target.path, base)}: most servers are case-sensitive."
        return Finding(spot, severity, Code.WRONG_CASE, f"{what} has the wrong letter case", suggestion)
    suggestion = f"There is no '{target.path}' in the served folder. Build it, or correct the address."
    for similar in site.similar(target.path)[:1]:
        suggestion = f"Did you mean {site.relative(similar, base)}?"
        if similar.endswith(f"/{target.path}") and spot.file.startswith(top := similar.removesuffix(target.path)):
            suggestion += f" If {top} is the top of the site, lint that folder or set it as root."
        elif target.path.endswith(f"/{similar}") and site.settings.base == "/":
            suggestion += f" If the site is served at /{target.path.removesuffix(similar)}, set that as its base."
    return Finding(spot, severity, code, what, suggestion)


def base_of(site: Site, file: str, facts: Facts) -> str:
    return joined(site.url_of(file), facts.page.base) if facts.page else site.url_of(file)


def check_links(site: Site, file: str, facts: Facts) -> Iterator[Finding]:
    base = base_of(site, file, facts)
    for link in facts.links:
        target = site.find(joined(base, link.url), navigates=link.navigates)
        if target.standing == "file" and link.integrity:
            yield from _check_hash(site, link, target.path)
        elif target.standing not in ("file", "elsewhere"):
            severity: Severity = "error" if link.needed else "warning"
            yield broken(site, target, base, link.spot, severity, Code.BROKEN_LINK, f"Broken link: {link.url}")


def _check_hash(site: Site, link: Link, path: str) -> Iterator[Finding]:
    """A browser heeds only the strongest algorithm, and any one hash of it."""
    hashes = _HASH.findall(link.integrity)
    strongest = max((algorithm for algorithm, _ in hashes), default="")
    given = [value.replace("-", "+").replace("_", "/") for algorithm, value in hashes if algorithm == strongest]
    if given and (digest := site.digest(path, strongest)) and digest.rstrip("=") not in given:
        message = f"The integrity hash does not match {link.url}, so the browser refuses the file"
        yield Finding(link.spot, "error", Code.STALE_HASH, message, f'Write integrity="{strongest}-{digest}".')
