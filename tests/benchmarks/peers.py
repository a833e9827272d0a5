"""Starts the servers and tools that are compared, all on loopback, and prints a comparison."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from tests.helpers import PROBAR, write

VITE = "vite@8.4.6"
_NGINX = """daemon off; worker_processes 1; pid nginx.pid; error_log stderr;
events { worker_connections 4096; }
http { access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000;
  types { text/html html; text/javascript js; application/wasm wasm; }
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server { listen 127.0.0.1:%d backlog=4096; root "%s";
    location = /login { add_header Set-Cookie "sid=8f14e45fceea167a"; return 200 '{"access": {"token": "t0ken"}}'; }
    location = /me {
      if ($cookie_sid != 8f14e45fceea167a) { return 401; }
      if ($http_authorization != "Bearer t0ken") { return 401; }
      return 200 '{"ok": true, "user": "ada", "roles": ["reader", "writer"], "notes": 12}'; } } }"""


def tool(name, package):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or sys.exit(f"Install {package}: it has {name}.")


def from_npm(package, program, *others):
    """Kept in the virtual environment, so that only the first run installs it."""
    folder = Path(sys.prefix, "peers", package)
    if not (path := folder / "node_modules/.bin" / program).exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [tool("npm", "Node.js"), "install", "--silent", "--prefix", folder, package, *others], check=True
        )
    return path


@dataclass
class Server:
    process: psutil.Process
    port: int
    start_s: float

    def url(self, path=""):
        return f"http://127.0.0.1:{self.port}/{path}"

    def cpu_s(self):
        return sum(sum(one.cpu_times()[:2]) for one in (self.process, *self.process.children(recursive=True)))

    def memory_mb(self):
        return self.process.memory_info().rss / 2**20


def _answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
        connection.sendall(b"GET /index.html HTTP/1.1\r\nHost: localhost\r\n\r\n")
        return connection.recv(12).endswith(b"200")
    return False


@contextmanager
def server(name, root, *flags):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if name == "nginx":
        home = write(root.parent / "nginx", {"nginx.conf": _NGINX % (port, root)})
        command = [tool("nginx", "nginx-light"), "-p", home, "-c", "nginx.conf", "-e", "stderr"]
    elif name == "vite":
        command = [from_npm(VITE, "vite"), root, "--host", "127.0.0.1", "--port", str(port), "--strictPort"]
    else:
        command = [*PROBAR, "serve", root, "--port", str(port), *flags]
    began_s = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(port):
                assert process.poll() is None and time.perf_counter() - began_s < 60, f"{name} did not start"
                time.sleep(0.003)
            yield Server(psutil.Process(process.pid), port, time.perf_counter() - began_s)
        finally:
            process.terminate()


def wrk(url, seconds, connections):
    """How many requests were answered, all of them well."""
    command = [tool("wrk", "wrk"), "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in output, output
    return int(re.search(r"(\d+) requests in", output)[1])


def medians(rounds, **measures):
    """Takes the measures in turn, round after round, so that a noisy moment falls on all alike."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: median(one[name] for one in taken) for name in measures}


def timed(command, **options):
    began_s = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, **{"check": True, **options})
    return time.perf_counter() - began_s


def show(work, figures, unit, target):
    """`figures` has probar's first."""
    (_, ours), *others = figures.items()
    listed = ", ".join(f"{name} {value:,.{0 if value >= 100 else 2}f}" for name, value in figures.items())
    ratios = "".join(f"; {ours / value:.2f}× {name}" for name, value in others if name[0] != "(")
    print(f"{work}: {listed} {unit}{ratios}   (target: {target})", flush=True)
