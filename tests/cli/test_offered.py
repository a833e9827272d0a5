"""What each release offered to scripts is still there. A file in `tests/stored/` never changes."""

import json

import pytest
from aiohttp import ClientSession

from probar_tui.config.project import open_folder
from probar_tui.core.events import Bus
from probar_tui.server.app import DevServer
from tests.cli import offered

RELEASES = {path.stem: json.loads(path.read_text()) for path in offered.STORED.glob("offered-*.json")}
each_release = pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)


@each_release
def test_its_commands_and_flags(release):
    assert set(release["flags"]) - set(offered.flags()) == set()


@each_release
@pytest.mark.parametrize("kind", offered.SCHEMAS)
def test_the_keys_of_its_files(probar, release, kind):
    schema = json.loads(probar("schema", kind).out)
    assert set(release[kind]) - set(offered.schema_keys(schema)) == set()


@each_release
def test_its_exit_codes_and_json(chrome, probar, tmp_path, release):
    offered.lay_out(tmp_path)
    for line in offered.COMMAND_LINES:
        done = probar(*line.split())
        assert set(release[line]) - offered.outcome(done.code, done.out) == set(), line


async def test_its_routes(tmp_path):
    async with DevServer(open_folder(tmp_path).having(port=0), Bus()) as server, ClientSession() as client:
        for name in ("client.js", "worker.js"):
            async with client.get(f"{server.url}__probar/{name}") as reply:
                assert (reply.status, reply.content_type) == (200, "text/javascript")
        async with client.ws_connect(f"{server.url}__probar/ws?version=old") as socket:
            assert (await socket.receive_json())["type"] == "outdated"
