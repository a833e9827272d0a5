"""What tests in every folder share."""

import asyncio
import inspect
import sys
import time
from pathlib import Path

import psutil

PROBAR = [sys.executable, "-m", "probar_tui"]
DEMO = Path(__file__).parent.parent / "scenarios" / "demo"


async def until(condition, timeout_s=20):
    """Waits for `condition()`, plain or async, to be truthy, and returns it."""
    deadline = time.monotonic() + timeout_s
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert time.monotonic() < deadline, f"never became true: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.01)


def write(folder, files):
    """Lays out {relative path: text or bytes} under `folder`."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
