"""The CPU and memory of a server on this machine, with its workers."""

import time
from contextlib import suppress
from ipaddress import ip_address

import psutil

from probar_tui.load.route import origin_of
from probar_tui.load.totals import Usage


def listener(url: str) -> int | None:
    """The process behind a loopback address, where the system lets us see it."""
    with suppress(ValueError, psutil.Error, OSError):
        _, host, port = origin_of(url)
        if host == "localhost" or ip_address(host).is_loopback:
            listening = (
                connection for connection in psutil.net_connections("tcp") if connection.status == psutil.CONN_LISTEN
            )
            pid = next(
                (connection.pid for connection in listening if connection.laddr and connection.laddr.port == port), None
            )
            if pid and (parent := (process := psutil.Process(pid)).parent()) and _is_master(parent, process):
                return parent.pid
            return pid
    return None


def _is_master(parent: psutil.Process, worker: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(
            {connection.laddr for connection in parent.net_connections("tcp")}
            & {connection.laddr for connection in worker.net_connections("tcp")}
        )
    return False


class Meter:
    def __init__(self, pid: int | None) -> None:
        self._processes: list[psutil.Process] = []
        with suppress(psutil.Error):
            if pid:
                top, own = psutil.Process(pid), psutil.Process()
                ours = {own, *own.children(recursive=True)}
                self._processes = [top, *(process for process in top.children(recursive=True) if process not in ours)]
        self._cpu_s: dict[int, float] = {}
        self._at_s = 0.0
        self.read()

    def read(self) -> Usage | None:
        """Since the last reading."""
        before, self._cpu_s, memory_bytes = self._cpu_s, {}, 0
        for process in self._processes:
            with suppress(psutil.Error), process.oneshot():
                self._cpu_s[process.pid] = sum(process.cpu_times()[:2])
                memory_bytes += process.memory_info().rss
        spent_s = sum(cpu_s - before.get(pid, cpu_s) for pid, cpu_s in self._cpu_s.items())
        elapsed_s, self._at_s = time.monotonic() - self._at_s, time.monotonic()
        return Usage(100 * spent_s / elapsed_s, memory_bytes / 2**20) if memory_bytes and elapsed_s > 0.2 else None
