from tests.playbook.harness import impatient, site

__all__ = ["impatient", "site"]
