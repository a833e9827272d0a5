from tests.debugger.harness import debug
from tests.playbook.harness import browser, impatient, site

__all__ = ["browser", "debug", "impatient", "site"]
