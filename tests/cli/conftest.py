import signal
import sys
from types import SimpleNamespace

import pytest

from probar_tui.cli.main import main


@pytest.fixture
def probar(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in `tmp_path`."""

    def run(*arguments, in_ci=False):
        monkeypatch.setenv("CI", "true" if in_ci else "")
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["probar", *map(str, arguments)])
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        with pytest.raises(SystemExit) as raised:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=raised.value.code or 0, out=out, err=err)

    return run
