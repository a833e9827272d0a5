"""CI does not run the benchmarks, so it checks at least that they follow the code's renames."""

from importlib import import_module
from pkgutil import iter_modules

from tests import benchmarks


def test_each_benchmark_imports_and_has_a_run():
    names = {module.name for module in iter_modules(benchmarks.__path__)} - {"__main__", "peers"}
    assert names and all(callable(import_module(f"tests.benchmarks.{name}").run) for name in names)
