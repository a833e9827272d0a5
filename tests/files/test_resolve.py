import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probar_tui.config.settings import Settings
from probar_tui.core.errors import InputError
from probar_tui.files.access import Access
from probar_tui.files.mime import mime_type
from probar_tui.files.resolve import resolve, url_for
from tests.helpers import write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="makes symbolic links and a named pipe")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("resolve")
    write(top, {"secret.txt": "secret", "site-other/secret.txt": "secret"})
    public = ["index.html", "a b%.js", "sub/index.html", "bare/game.html", ".well-known/x"]
    private = [".env", ".git/config", ".probar/log", "tls.PEM", "sub/id_ed25519"]
    site = write(top / "site", dict.fromkeys(public, "public") | dict.fromkeys(private, "secret"))
    links = {"out": top, "leak": top / "secret.txt", "twin": top / "site-other", "env": ".env", "git": ".git"}
    for name, target in (links | {"alias": "sub", "loop": "loop"}).items():
        (site / name).symlink_to(target)
    os.mkfifo(site / "pipe")
    return site


@pytest.mark.parametrize(
    ("url", "rule", "path", "searched"),
    [
        ("/", "index", "index.html", ("index.html",)),
        ("/a%20b%25.js", "file", "a b%.js", ("a b%.js",)),
        ("//sub", "redirect", "sub", ("sub",)),
        ("/bare/", "listing", "bare", ("bare/index.html",)),
        ("/alias/", "index", "alias/index.html", ("alias/index.html",)),
        ("/.well-known/x", "file", ".well-known/x", (".well-known/x",)),
        ("/gone/", "missing", "gone/index.html", ("gone/index.html",)),
        ("/loop", "missing", "loop", ("loop",)),
        ("/pipe", "missing", "pipe", ("pipe",)),
        ("/" + "n" * 300, "missing", "n" * 300, ("n" * 300,)),
    ],
)
def test_names_the_rule_and_the_paths_searched(root, url, rule, path, searched):
    assert resolve(Access(root, Settings()), url)[:3] == (rule, path, searched)


@pytest.mark.parametrize(
    "url", ["/.env", "/%2eenv", "/.git/config", "/tls.PEM", "/sub/id_ed25519", "/env", "/git/config"]
)
def test_private_files_are_refused_until_the_named_setting_lifts_it(root, url):
    refused = resolve(Access(root, Settings()), url)
    assert refused.rule == "refused"
    assert "allow_files" in refused.problem.hint
    assert resolve(Access(root, Settings(allow_files=(".env", ".git/", "*.PEM", "id_*"))), url).rule == "file"


@pytest.mark.parametrize("url", ["/leak", "/out/secret.txt", "/twin/secret.txt"])
def test_links_out_of_the_root_are_refused_until_the_named_setting_lifts_it(root, url):
    assert "follow_symlinks" in resolve(Access(root, Settings()), url).problem.hint
    assert resolve(Access(root, Settings(follow_symlinks=True)), url).rule == "file"


@pytest.mark.parametrize("url", ["/.probar/log", "/../secret.txt", "/sub/%2e%2e%2f..%2fsecret.txt", "/index.html%00"])
def test_no_setting_lifts_these(root, url):
    assert resolve(Access(root, Settings(allow_files=("*",), follow_symlinks=True)), url).rule == "refused"


def test_a_root_inside_a_dot_folder_is_served(root):
    assert resolve(Access(root / ".git", Settings()), "/config").rule == "file"


def test_a_bad_glob_names_its_setting(root):
    with pytest.raises(InputError, match="allow_files"):
        Access(root, Settings(allow_files=("a\\",)))


DOTS = ["..", ".", "%2e%2e", ".%2E", "%252e%252e", "%c0%ae", "%00", "%ff", ""]
NAMES = ["sub", "alias", "out", "twin", "leak", "env", "git", "config", "site", "site-other", "secret.txt", ".env"]


@settings(max_examples=1000)
@given(st.lists(st.tuples(st.sampled_from(["/", "/", "//", "%2f", "\\"]), st.sampled_from(DOTS + NAMES)), max_size=5))
def test_no_spelling_reaches_a_secret(root, pieces):
    access = Access(root, Settings())
    found = resolve(access, "/" + "".join(slash + name for slash, name in pieces))
    if found.rule not in ("refused", "missing"):
        target = Path(access.locate(found.path)).resolve()
        assert target.is_relative_to(root)
        assert target.is_dir() or target.read_text() == "public"
        assert not url_for(found.path).startswith(("//", "/\\"))


@pytest.mark.spec("A11", "A12")
def test_mime_types():
    assert [mime_type(name) for name in ("a.WASM", "pkg/a.js", "a.mjs", "v1.js/LICENSE", "wasm")] == [
        "application/wasm",
        "text/javascript",
        "text/javascript",
        "application/octet-stream",
        "application/octet-stream",
    ]
