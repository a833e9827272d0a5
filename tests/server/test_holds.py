import asyncio

from probar_tui.load.route import allow_files
from tests.helpers import until


async def test_past_a_thousand_held_requests_the_next_fails_at_once(serve):
    allow_files(2100)
    site = await serve({"a": "a"}, break_on=("request=/a",))
    port, connections = int(site.url.split(":")[-1].strip("/")), []
    for _ in range(1000):
        connections.append(await asyncio.open_connection("127.0.0.1", port))
        connections[-1][1].write(b"GET /a HTTP/1.1\r\nHost: localhost\r\n\r\n")
    await until(lambda: len(site.server.holds.waiting) == 1000)
    assert (await site.get("a")).status == 503
    site.server.holds.release_all()
    for reader, writer in connections:
        assert await reader.readline() == b"HTTP/1.1 200 OK\r\n"
        writer.close()
