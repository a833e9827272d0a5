from tests.cli.conftest import probar
from tests.debugger.harness import debug
from tests.playbook.harness import site

__all__ = ["debug", "probar", "site"]
