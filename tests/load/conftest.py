import pytest

from probar_tui.load.route import allow_files
from tests.load.servers import known_server


@pytest.fixture
async def server():
    allow_files(2000)
    async with known_server() as started:
        yield started
