import os
import shutil
import subprocess
import sys

import pytest

from probar_tui.core import process
from probar_tui.core.editor import edit
from probar_tui.core.errors import Location, SetupError
from probar_tui.core.process import cmd_line, split_words
from probar_tui.core.ring import RecentKeys, Ring
from probar_tui.core.storage import write_atomically
from probar_tui.core.text import one_line, printable, shorten
from probar_tui.core.units import format_ms, format_size, parse_ms


def test_durations_and_sizes():
    written = [250, "250ms", "30 s", " 1.5 MIN", ".5s", "2 seconds"]
    assert list(map(parse_ms, written)) == [250, 250, 30_000, 90_000, 500, 2000]
    for bad in ("", "-1", "1,5s", "3 days", True, "nan"):
        with pytest.raises(ValueError, match="not a duration"):
            parse_ms(bad)
    assert list(map(format_ms, [0.04, 9.96, 999.6, 1250.1])) == ["0.0ms", "10ms", "1s", "1.3s"]
    assert list(map(format_size, [1023, 1024, 1024**2 - 1, 200 * 1024])) == ["1023 B", "1.0 KB", "1.0 MB", "200 KB"]


def test_text_from_outside_cannot_drive_the_terminal():
    assert printable("a\x1b[2J\x9b\u202e\udc80\r\nb\r") == "a\ufffd[2J\ufffd\ufffd\ufffd\nb\ufffd"
    assert (one_line("a\nb"), shorten("abcd", 3), shorten("abc", 3)) == ("a↵b", "ab…", "abc")


def test_a_ring_counts_what_it_drops():
    ring = Ring(3)
    for number in range(5):
        ring.append(number)
    assert (list(ring), ring.dropped, ring.since(0), ring.since(4), ring.since(9)) == ([2, 3, 4], 2, [2, 3, 4], [4], [])


def test_recent_keys_forget_the_one_that_was_used_longest_ago():
    keys = RecentKeys(2)
    assert [keys.add(key) for key in "abac"] == [True, True, False, True]
    assert [key in keys for key in "abc"] == [True, False, True]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    write_atomically(tmp_path / "a/b.txt", "é")
    with pytest.raises(SetupError, match="Cannot write"):
        write_atomically(tmp_path / "a", "a folder is in the way")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "b.txt"]


@pytest.mark.skipif(os.name == "nt", reason="the command is for sh")
async def test_a_command_reads_no_input_and_only_the_end_of_its_output_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 3)
    finished = await process.run_shell(r"cat; printf abcdef; printf '\377' >&2; exit 4", tmp_path)
    assert finished == process.Finished(4, "def", "\ufffd")


@pytest.mark.parametrize(
    ("editor", "command"), [("vim", "vim +7 FILE"), ("code -w", "code -w --goto FILE:7"), ("subl", "subl FILE:7")]
)
def test_each_editor_is_sent_to_the_line(tmp_path, monkeypatch, editor, command):
    started = []
    monkeypatch.setenv("VISUAL", editor)
    monkeypatch.setattr(subprocess, "run", lambda arguments, **_: started.extend(arguments))
    monkeypatch.setattr(shutil, "which", lambda name: name)
    edit(Location(tmp_path / "a b.yaml", 7))
    assert started == [word.replace("FILE", str(tmp_path / "a b.yaml")) for word in command.split()]


@pytest.mark.parametrize(("editor", "said"), [("", "No editor is set"), ("no-such-editor-here", "Cannot start")])
def test_a_missing_editor_is_explained(tmp_path, monkeypatch, editor, said):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", editor)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SetupError, match=said):
        edit(Location(tmp_path))


def test_windows_paths_and_command_lines(monkeypatch):
    assert cmd_line('echo "a & b" ${v}') == 'cmd /d /v:on /s /c "echo "a & b" !v!"'
    monkeypatch.setattr(sys, "platform", "win32")
    assert split_words(r'"C:\Program Files\code" --dir=C:\a\b') == [r"C:\Program Files\code", r"--dir=C:\a\b"]
