import pytest

from probar_tui.config.project import open_folder, open_project
from probar_tui.config.settings import Settings
from probar_tui.core.errors import InputError
from tests.helpers import write


def test_flags_then_variables_then_the_file_then_defaults(tmp_path, monkeypatch):
    write(tmp_path, {"probar.yaml": "port: 1\ntimeout_ms: 2 s\nwatch: no\nignore: a\ndebug: stepThrough\nhost:"})
    monkeypatch.setenv("PROBAR_PORT", "2")
    monkeypatch.setenv("PROBAR_TIMEOUT_MS", "3s")
    monkeypatch.setenv("PROBAR_ALLOW_HOSTS", "a, b")
    settings = open_project(tmp_path, {"port": 0, "watch": None, "ignore": ()}).settings
    assert (settings.port, settings.timeout_ms, settings.allow_hosts) == (0, 3000, ("a", "b"))
    assert (settings.watch, settings.ignore, settings.debug) == (False, ("a",), "stepThrough")
    assert settings.host == Settings().host


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        (["a/playbooks/b/x.yaml", "probar.yaml"], "."),
        (["a/playbooks/b/x.yaml", "probar.yaml", "a/probar.yaml"], "a"),
        (["a/playbooks/b/x.yaml"], "a"),
        (["a/b/x.yaml"], "a/b"),
    ],
)
def test_the_project_of_a_file(tmp_path, files, folder):
    write(tmp_path, dict.fromkeys(files, ""))
    assert open_project(tmp_path / files[0]).folder == tmp_path / folder


def test_a_named_folder_is_served_unless_it_is_the_project(tmp_path):
    write(tmp_path, {"probar.yaml": "root: dist", "other/a": ""})
    assert open_folder(tmp_path).root == tmp_path / "dist"
    assert (open_folder(tmp_path / "other").root, open_folder(tmp_path / "other").folder) == (
        tmp_path / "other",
        tmp_path,
    )
    for name, said in (("absent", "no such folder"), ("probar.yaml", "a file, not a folder")):
        with pytest.raises(InputError, match=said):
            open_folder(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nport: 99999", r"probar.yaml:2: .*not a port"),
        ("debug: maybe", r"probar.yaml:1: Bad value for 'debug'"),
        ("watch: [1]", r"Bad value for 'watch'"),
        ("timeout_ms: -1", r"not a duration"),
        ("- port", r"Bad value for the file"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        open_project(write(tmp_path, {"probar.yaml": text}))


def test_a_bad_variable_is_named_and_an_unknown_key_is_a_warning(tmp_path, monkeypatch):
    (warning,) = open_project(write(tmp_path, {"probar.yaml": "port: 1\ntimeout: 5"})).warnings
    assert (warning.where.line, warning.hint) == (2, "Did you mean 'timeout_ms'?")
    monkeypatch.setenv("PROBAR_WATCH", "perhaps")
    with pytest.raises(InputError, match="PROBAR_WATCH: Bad value"):
        open_project(tmp_path)


def test_a_proxy_takes_whole_segments_of_a_path():
    settings = Settings(proxy={"/api": "http://localhost:1", "/a b": "http://localhost:1"})
    paths = ["/api", "/api/x", "/a%20b/x", "/apiary", "/"]
    assert list(map(settings.is_proxied, paths)) == [True, True, True, False, False]
