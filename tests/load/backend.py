"""A real backend with accounts, sessions and a page, which keeps its own counts."""

import gzip
import secrets
import zlib
from collections import Counter
from contextlib import asynccontextmanager
from types import SimpleNamespace

import brotli
from aiohttp import web

from probar_tui.load.unpack import MAX_CHECKED_BYTES, zstd

PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": lambda data: brotli.compress(data, quality=1)}
PACKERS["zstd"] = zstd.compress
PAGE = """<!doctype html><meta name="csrf-token" content="%s"><title>Notes</title>
<input id="user"><input id="password" type="password"><button id="go">Sign in</button>
<script>
go.onclick = async () => {
  const csrf = document.querySelector("meta").content;
  const body = JSON.stringify({ user: user.value, password: password.value });
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrf };
  const reply = await fetch("/login", { method: "POST", headers, body });
  sessionStorage.token = (await reply.json()).access.token;
  location = "/app";
};
</script>"""
APP = """<!doctype html><title>Notes</title><p id="out"></p><img src="%s">
<script type="module">
const headers = { Authorization: `Bearer ${sessionStorage.token}`, Accept: "application/json" };
const body = new URLSearchParams({ text: "a b" });
const made = await (await fetch("/notes", { method: "POST", headers, body })).json();
await fetch("/mocked");
out.textContent = (await (await fetch(`/notes/${made.id}`, { headers })).json()).text;
</script>"""


def password_of(user):
    return f'pä"ss&{user}'


@asynccontextmanager
async def backend(elsewhere=""):
    seen = SimpleNamespace(counts=Counter(), signed_in=Counter(), requests=[], tokens={}, notes={}, forms=set())
    routes = web.RouteTableDef()

    @web.middleware
    async def keep_count(request, handler):
        body = await request.read()
        seen.requests.append(
            SimpleNamespace(method=request.method, path=request.raw_path, headers=request.headers, body=body)
        )
        try:
            reply = await handler(request)
        except web.HTTPException as error:
            seen.counts[error.status] += 1
            raise
        seen.counts[reply.status] += 1
        return reply

    def user_of(request):
        user, cookie = seen.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "), (None, None))
        if user is None or request.cookies.get("sid") != cookie:
            raise web.HTTPFound("/")
        return user

    @routes.get("/")
    async def page(request):
        seen.forms.add(token := secrets.token_urlsafe())
        return web.Response(text=PAGE % token, content_type="text/html")

    @routes.get("/app")
    async def app_page(request):
        return web.Response(text=APP % elsewhere, content_type="text/html")

    @routes.post("/login")
    async def login(request):
        sent = await request.json()
        is_forged = request.headers.get("X-CSRF-Token", "none") not in {*seen.forms, "none"}
        if sent["password"] != password_of(sent["user"]) or is_forged:
            return web.json_response({"error": f"{sent['password']} is wrong"}, status=401)
        token, cookie = secrets.token_urlsafe(), secrets.token_hex()
        seen.tokens[token] = sent["user"], cookie
        seen.signed_in[sent["user"]] += 1
        reply = web.json_response({"access": {"token": token}})
        reply.set_cookie("sid", cookie, httponly=True)
        return reply

    @routes.get("/me")
    async def me(request):
        return web.json_response({"ok": True, "user": user_of(request), "roles": ["reader"], "notes": 0})

    @routes.post("/notes")
    async def new_note(request):
        number = len(seen.notes) + 1
        seen.notes[number] = user_of(request), (await request.post())["text"]
        return web.json_response({"id": number}, status=201)

    @routes.get("/notes/{id}")
    async def note(request):
        owner, text = seen.notes[int(request.match_info["id"])]
        return web.json_response({"text": text}, status=200 if owner == user_of(request) else 403)

    @routes.get("/broken")
    async def broken(request):
        told = f"{request.headers.get('Authorization')} with {request.headers.get('Cookie')}"
        return web.json_response({"ok": False, "error": f"<b>no database</b> for {told}", "api_key": "k-123456"})

    @routes.route("*", "/redirect/{status}")
    async def redirect(request):
        headers = {"Location": request.query.get("to", request.raw_path), "Set-Cookie": "hop=1; Path=/"}
        return web.Response(status=int(request.match_info["status"]), headers=headers)

    @routes.get("/packed/{encoding}/{size}")
    async def packed(request):
        encoding, size = request.match_info.values()
        body = b"a" * (MAX_CHECKED_BYTES + 1 if size == "huge" else 100_000) + b"end"
        if encoding not in request.headers.get("Accept-Encoding", ""):
            return web.Response(body=body)
        return web.Response(body=PACKERS[encoding](body), headers={"Content-Encoding": encoding})

    @routes.route("*", r"/echo{rest:[\s\S]*}")
    async def echo(request):
        return web.json_response({"number": 7, "next": request.query.get("next")}, headers={"X-Version": "v12"})

    application = web.Application(middlewares=[keep_count])
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    seen.url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
    try:
        yield seen
    finally:
        await runner.cleanup()
