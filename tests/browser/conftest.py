from tests.playbook.harness import browser

__all__ = ["browser"]
