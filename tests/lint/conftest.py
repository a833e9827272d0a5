from contextlib import closing

import pytest

from probar_tui.browser.find import bundled_node
from probar_tui.config.project import open_folder
from probar_tui.lint.engine import Engine
from probar_tui.lint.kinds import Scope
from probar_tui.lint.v8 import V8
from tests.helpers import write


@pytest.fixture(scope="session")
def v8():
    with closing(V8(bundled_node())) as one:
        yield one


@pytest.fixture
def lint(v8, tmp_path_factory):
    """The findings on a site, without those that only inform."""

    def run(files, info=False):
        result = Engine(open_folder(write(tmp_path_factory.mktemp("site"), files)), Scope(), v8).run()
        return [one for one in result.findings if info or one.severity != "info"]

    return run
