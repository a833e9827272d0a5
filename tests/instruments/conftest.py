from tests.cli.conftest import probar
from tests.playbook.harness import impatient, site

__all__ = ["impatient", "probar", "site"]
