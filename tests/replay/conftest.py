from tests.playbook.harness import browser, impatient, site

__all__ = ["browser", "impatient", "site"]
