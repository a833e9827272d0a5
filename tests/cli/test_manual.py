"""The help and the docs say only what the product takes."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from probar_tui.cli.main import COMMANDS
from probar_tui.cli.main import probar as top

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def assert_parses(line):
    """Its command exists and takes these flags."""
    command, arguments = top, shlex.split(re.split(r"\s{2,}| [>|] ", line.strip())[0], comments=True)[1:]
    while isinstance(command, click.Group):
        named = arguments and command.get_command(None, arguments[0])
        command, arguments = (
            (named, arguments[1:]) if named else (command.get_command(None, command.default), arguments)
        )
    options, extra, _ = command.make_parser(click.Context(command)).parse_args(arguments)
    assert not extra, line
    for one in command.params:
        if isinstance(one.type, click.Choice) and isinstance(options.get(one.name), str):
            one.type.convert(options[one.name], one, None)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_examples_that_parse(probar, name):
    examples = re.findall(r"(?m)^ +(probar .*)", probar(name, "--help").out.partition("Example")[2])
    assert examples
    list(map(assert_parses, examples))


def test_the_help_lists_each_command_once_and_no_second_spelling(probar):
    listed = re.findall(r"(?m)^  ([a-z][\w-]+)  ", probar("--help").out)
    assert sorted(listed) == sorted(set(COMMANDS) - {"dashboard", "playbook"})


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_pages_commands_parse_and_its_links_lead_somewhere(path):
    text = path.read_text(encoding="utf-8")
    for block in re.findall(r"(?s)```sh\n(.*?)```", text):
        list(map(assert_parses, re.findall(r"(?m)^probar .*", block.replace("\\\n", ""))))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / file if file else path
        assert target.exists(), file
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else []
        assert not anchor or anchor in (re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings)


@pytest.mark.parametrize(("typed", "offered"), [("sc", "score"), ("serve tr", "tree"), ("test --brow", "--browsers")])
def test_shell_completion(typed, offered):
    asking = {
        "_PROBAR_COMPLETE": "bash_complete",
        "COMP_WORDS": f"probar {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    done = subprocess.run(
        [sys.executable, "-m", "probar_tui"], env=os.environ | asking, capture_output=True, text=True, check=True
    )
    assert f"plain,{offered}" in done.stdout.splitlines()
