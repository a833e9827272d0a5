from tests.cli.conftest import probar

__all__ = ["probar"]
