"""A server whose every byte and delay is known. The path says how it answers."""

import asyncio
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: 2\r\n\r\nok"
# Parts are sent 50 ms apart. None closes the connection.
REPLIES = {
    "chunked": [b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", b"0\r\n\r\n"],
    "until-close": [b"HTTP/1.0 200 OK\r\n\r\na", b"b", None],
    "early-hints": [b"HTTP/1.1 103 Early Hints\r\nContent-Length: 9\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n", OK],
    "slow-body": [OK[:-1], OK[-1:]],
    "split-head": [OK[:25], OK[25:]],
    "head": [OK[:-2]],
    "empty": [b"HTTP/1.1 204 No Content\r\n\r\n"],
    "says-close": [OK.replace(b"\r\n", b"\r\nConnection: close\r\n", 1), None],
    "just-closes": [OK, None],
    "missing": [OK.replace(b"200", b"404")],
    "cut": [OK[:-1], None],
    "cut-chunk": [b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", None],
    "drops": [None],
    "garbage": [b"SSH-2.0-x\r\n"],
    "stalls": [OK[:-1]],
}
LARGE = b"HTTP/1.1 200 OK\r\nContent-Length: 1200000\r\n\r\n" + bytes(1_200_000)


@asynccontextmanager
async def known_server(tls=None, in_turn=None):
    """`in_turn` yields the replies, in place of `REPLIES`."""
    seen = SimpleNamespace(requests=[], connections=0, sent_bytes=0)
    handlers, two_at_once = set(), asyncio.Semaphore(2)

    async def serve(reader, writer):
        seen.connections += 1
        handlers.add(asyncio.current_task())
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
                method, path, _ = first.split()
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                seen.requests.append(SimpleNamespace(method=method, path=path, headers=headers, body=body))
                if path == "/narrow":
                    async with two_at_once:
                        await asyncio.sleep(0.05)
                elif path[1:].isdecimal():
                    await asyncio.sleep(int(path[1:]) / 1000)
                *parts, last = next(in_turn) if in_turn else REPLIES.get(path[1:], [OK])
                seen.sent_bytes += sum(map(len, parts)) + len(last or b"")
                for part in parts:
                    writer.write(part)
                    if last or part is not parts[-1]:
                        await asyncio.sleep(0.05)
                if last is None:
                    break
                writer.write(last)
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls, backlog=2048)
    seen.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    try:
        yield seen
    finally:
        server.close()
        for handler in handlers:
            handler.cancel()
        await asyncio.gather(*handlers, return_exceptions=True)
