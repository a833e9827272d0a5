"""Runs `probar load-test` beside a server on the test's own loop."""

import asyncio
from subprocess import PIPE

from tests.helpers import PROBAR


async def start(*arguments, wrapper=()):
    return await asyncio.create_subprocess_exec(
        *wrapper, *PROBAR, "load-test", *map(str, arguments), stdout=PIPE, stderr=PIPE
    )


async def finish(process):
    out, err = await process.communicate()
    assert b"Traceback" not in err, err.decode()
    return process.returncode, out.decode(), err.decode()
