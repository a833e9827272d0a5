import asyncio
import json
import sys
from contextlib import AsyncExitStack
from subprocess import DEVNULL, PIPE

import pytest

from probar_tui.load.route import allow_files
from tests.load.backend import backend
from tests.load.servers import known_server


@pytest.fixture
async def server():
    allow_files(2000)
    async with known_server() as started:
        yield started


@pytest.fixture
async def site():
    allow_files(3000)
    async with backend() as started:
        yield started


@pytest.fixture
async def cluster(tmp_path):
    """A Dask scheduler's address, and its two workers."""
    async with AsyncExitStack() as stack:

        async def dask(*arguments):
            common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", tmp_path / "at.json"]
            process = await asyncio.create_subprocess_exec(*command, stdout=DEVNULL, stderr=PIPE, cwd=tmp_path)
            stack.push_async_callback(process.communicate)
            stack.callback(lambda: process.returncode is None and process.kill())
            return process

        await dask("scheduler", "--port", "0")
        workers = [await dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        for worker in workers:
            await worker.stderr.readuntil(b"Registered to")
        yield json.loads((tmp_path / "at.json").read_text())["address"], workers
