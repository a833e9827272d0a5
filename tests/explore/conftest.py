from tests.playbook.harness import site

__all__ = ["site"]
