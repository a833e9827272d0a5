"""A request as the bytes that are sent."""

from base64 import b64encode
from urllib.parse import quote, unquote, urljoin, urlsplit

from probar_tui import __version__
from probar_tui.load.plan import Plan, Request

BROWSERS_ENCODINGS = "gzip, deflate, br, zstd"
METHODS_WITH_A_BODY = ("POST", "PUT", "PATCH")


def quote_target(text: str) -> str:
    """What is percent-encoded already stays as it is."""
    return quote(text, safe="/?%&=:@!$'()*+,;[]~", errors="surrogateescape")


def target_in(url: str) -> str:
    """The path and the query."""
    parts = urlsplit(url)
    return (parts.path or "/") + (f"?{parts.query}" if parts.query else "")


def target_of(plan: Plan, request: Request) -> str:
    """A path that starts with / is under the address's folder, as it is in a playbook."""
    folder = urljoin(urlsplit(plan.url).path, ".")
    is_outside = request.path.startswith("/") and not request.path.startswith(folder)
    return target_in(urljoin(plan.url, ("." if is_outside else "") + request.path))


def host_in(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].encode("idna").decode()


def headers_of(plan: Plan, request: Request) -> dict[str, str]:
    """All but Content-Length. The request's own take the place of probar's, whatever their letter case."""
    base = urlsplit(plan.url)
    headers = {"Host": host_in(plan.url), "User-Agent": f"probar/{__version__}", "Accept": "*/*"}
    if plan.compressed:
        headers["Accept-Encoding"] = BROWSERS_ENCODINGS
    if base.username:
        secret = unquote(f"{base.username}:{base.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(secret.encode()).decode()}"
    if not plan.keep_alive:
        headers["Connection"] = "close"
    return dict({name.lower(): (name, value) for name, value in (*headers.items(), *request.headers.items())}.values())


def header_lines(headers: dict[str, str]) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items())


def message(method: str, target: bytes, headers: bytes, body: bytes) -> bytes:
    if body or method in METHODS_WITH_A_BODY:
        headers += b"Content-Length: %d\r\n" % len(body)
    return b"%b %b HTTP/1.1\r\n%b\r\n%b" % (method.encode(), target, headers, body)


def as_bytes(plan: Plan, request: Request) -> bytes:
    """For a request with no variables."""
    target, headers = quote_target(target_of(plan, request)), header_lines(headers_of(plan, request))
    return message(request.method, target.encode(), headers.encode(), request.body)
