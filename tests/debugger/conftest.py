from tests.debugger.harness import debug
from tests.playbook.harness import impatient, site

__all__ = ["debug", "impatient", "site"]
