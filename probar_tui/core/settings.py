"""Every setting, with its default. A name is the key in `probar.yaml`, and in capitals the `PROBAR_` variable."""

from dataclasses import dataclass
from typing import Annotated, Literal

from probar_tui.core.fields import Milliseconds, Read, Shape, Text, Texts, lowered


def _port(value: object) -> object:
    if value is not None and not (str(value).strip().isdecimal() and int(str(value)) <= 65535):
        raise ValueError(f"'{value}' is not a port; give a number from 0 to 65535")
    return value


def _switch(value: object) -> object:
    word = str(lowered(value)).lower()
    return {"true": "on", "false": "off"}.get(word, word)


def _debug_mode(value: object) -> object:
    word = str(value).strip().lower()
    meanings = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
    return "stepThrough" if word == "stepthrough" else meanings.get(word, value)


@dataclass(frozen=True, kw_only=True)
class Settings(Shape):
    root: Text = "."
    """The folder to serve, from the project's folder."""
    port: Annotated[int | None, Read(_port)] = None
    """The port to listen on; 0 picks any. Without it: 8080, else the next free one."""
    host: Text = "localhost"
    """The address to listen on. 0.0.0.0 lets other devices in."""
    allow_hosts: Texts = ()
    """Host names to answer to besides localhost and IP addresses. A leading dot takes in subdomains."""
    allow_files: Texts = ()
    """Globs of dotfiles and keys to serve all the same."""
    follow_symlinks: bool = False
    """Serve symbolic links that lead out of the served folder."""
    cors: bool = False
    """Let pages of any site read the served files."""
    isolation: Annotated[Literal["on", "credentialless", "off"], Read(_switch)] = "on"
    """Cross-origin isolation, which SharedArrayBuffer and WebAssembly threads need."""

    watch: bool = True
    """Reload pages when files change."""
    poll: bool = False
    """Look for changes by polling, for mounts that send no events."""
    debounce_ms: Milliseconds = 100
    """How long files must be quiet before a reload. CSS and HTML do not wait for it."""
    ignore: Texts = ()
    """Globs of files that never cause a reload, as in .gitignore."""
    full_reload_extensions: Texts = (".html", ".wasm")
    """Extensions that always reload the page. Add .css to reload for style sheets too."""
    css_inject: bool = True
    """Swap changed style sheets in place."""
    verbose: bool = False
    """Say more about each change in the plain output."""

    playbooks: Texts = ()
    """Globs of the playbooks that `probar test` runs. Without them, all in playbooks/ and beside it."""
    timeout_ms: Milliseconds = 30_000
    """How long a playbook's step may take, where the playbook does not say."""
    chrome_args: Text = ""
    """More arguments for the browser that probar starts, written as in a shell."""
    debug: Annotated[Literal[True, False, "stepThrough"], Read(_debug_mode)] = False
    """true pauses a playbook at its breakpoints and failures, and stepThrough before every step."""
