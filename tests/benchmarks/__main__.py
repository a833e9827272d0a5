"""`make bench`, or `make bench ONLY=serving`. Each figure is a ratio to a peer measured in the same run."""

import compileall
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

SUITES = (
    "serving",
    "playbooks",
    "suite",
    "lint",
    "load",
    "replay",
    "symbols",
    "instruments",
    "explore",
    "explore_large",
    "dashboard",
    "soak",
)

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"There is no benchmark '{unknown.pop()}'. There is: {', '.join(SUITES)}.")
compileall.compile_dir(Path(__file__).parents[2] / "probar_tui", quiet=1)  # As an installation is.
failed = []
for name in sys.argv[1:] or SUITES:
    print(f"\n{name}\n", flush=True)
    began_s = time.monotonic()
    with TemporaryDirectory(prefix="probar-bench-") as scratch:
        Path(scratch).chmod(0o755)  # nginx's worker is another user.
        try:
            import_module(f"tests.benchmarks.{name}").run(Path(scratch))
        except Exception:  # The others take hours, and are still worth having.
            traceback.print_exc()
            failed.append(name)
    print(f"({(time.monotonic() - began_s) / 60:.1f} minutes)", flush=True)
if failed:
    sys.exit(f"These did not finish: {', '.join(failed)}.")
