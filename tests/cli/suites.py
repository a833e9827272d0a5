"""Small suites for the tests of `probar test` and `probar merge`."""

from tests.helpers import write
from tests.playbook.harness import as_yaml, holds, page, steps

PASSES = steps(holds("true"))
FAILS = steps({"type": "script", "code": "throw Error('boom')"})
FLAKY = steps({"type": "shell", "command": "test -e tried || { touch tried; exit 1; }"})


def suite(folder, html=None, **playbooks):
    files = {f"playbooks/{name}.yaml": as_yaml(playbook) for name, playbook in playbooks.items()}
    return write(folder, {"index.html": html or page(), **files})


def by_name(result):
    return {run["name"]: run["status"] for run in result["runs"]}
