import os
import shutil
import time

import pytest

from probar_tui.config.settings import Settings
from probar_tui.files import stamp
from probar_tui.files.access import Access
from probar_tui.files.index import Entry, FileIndex
from probar_tui.files.scan import Scanner
from tests.helpers import write


def scanned(root, **settings):
    scanner, index = Scanner(Access(root, Settings(**settings))), FileIndex()
    list(scanner.walk(""))
    while scanner.backlog:
        scanner.read_cold()
    index.apply(scanner.take().listings)
    return scanner, index


def test_lists_folders_first_with_totals_and_without_what_is_never_served(tmp_path):
    files = {"b.js": "12", "A.js": "1", "z/y/x.wasm": "1234", "z/w": "1", ".env": "x", ".git/HEAD": "x", "z/a.pem": "x"}
    _, index = scanned(write(tmp_path, files))
    assert index.children("") == [
        Entry("z", "z", True, 5),
        Entry("A.js", "A.js", False, 1),
        Entry("b.js", "b.js", False, 2),
    ]
    assert (index.ready, index.file_count, index.total_bytes) == (True, 4, 8)
    assert sorted(index.paths()) == ["A.js", "b.js", "z/w", "z/y/x.wasm"]
    assert (index.get("z/y"), index.get(".env"), index.children("nope")) == (Entry("y", "z/y", True, 4), None, [])


def test_totals_follow_a_folder_that_becomes_a_file(tmp_path):
    scanner, index = scanned(write(tmp_path, {"a/b/c/d.js": "1234", "a/e.js": "1"}))
    assert index.children("")[0].size == 5
    version = index.version
    shutil.rmtree(tmp_path / "a/b")
    write(tmp_path, {"a/b": "12"})
    list(scanner.refresh(["a/b"]))
    listings, changes = scanner.take()
    index.apply(listings)
    assert {(change.path, bool(change.after)) for change in changes} == {("a/b/c/d.js", False), ("a/b", True)}
    assert (index.children("")[0].size, index.file_count, index.version) == (3, 2, version + 1)


def test_bulky_folders_are_listed_and_not_watched(tmp_path):
    scanner, index = scanned(write(tmp_path, {"node_modules/x/a.js": "1", "src/target/b": "1"}))
    assert index.file_count == 2
    assert scanner.warm == {"", "src"}


@pytest.mark.skipif(os.name == "nt", reason="makes symbolic links")
def test_links_do_not_loop_or_lead_out(tmp_path):
    root = write(tmp_path / "site", {"a/f": "1", "b/g": "1", "../other/h": "1"})
    for link, target in {"a/up": "..", "a/to-b": "../b", "b/to-a": "../a", "out": "../other"}.items():
        (root / link).symlink_to(target)
    inside = {"a/f", "b/g", "a/to-b/g", "b/to-a/f"}
    assert set(scanned(root)[1].paths()) == inside
    assert set(scanned(root, follow_symlinks=True)[1].paths()) == {*inside, "out/h"}


def test_a_stamp_is_racy_for_one_tick_of_its_file_systems_clock(monkeypatch):
    whole_ns = 1_700_000_000 * 10**9
    fine, coarse = stamp.Stamp(1, whole_ns + 7, whole_ns + 7, 1), stamp.Stamp(1, whole_ns, whole_ns, 1)
    for age_ms, verdicts in ((5, (True, True)), (500, (False, True)), (2500, (False, False))):
        monkeypatch.setattr(time, "time_ns", lambda age_ms=age_ms: whole_ns + age_ms * 10**6)
        assert (fine.is_racy(), coarse.is_racy()) == verdicts
