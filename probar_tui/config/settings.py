"""Every setting, with its default. A name is the key in `probar.yaml`, and in capitals the `PROBAR_` variable."""

from dataclasses import dataclass, field
from typing import Annotated, Literal
from urllib.parse import unquote

from probar_tui.config import parsers
from probar_tui.config.allowed import AllowedErrors, Troubles
from probar_tui.config.browsers import read_browsers, read_themes, read_viewports
from probar_tui.config.fields import Milliseconds, Read, Shape, Text, Texts, lowered
from probar_tui.config.lint_codes import LintRule, listed_rules
from probar_tui.core.units import parse_bytes


def _port(value: object) -> object:
    if value is not None and not (str(value).strip().isdecimal() and int(str(value)) <= 65535):
        raise ValueError(f"'{value}' is not a port; give a number from 0 to 65535")
    return value


def _switch(value: object) -> object:
    word = str(value).strip().lower()
    return {"true": "on", "false": "off"}.get(word, word)


def _debug_mode(value: object) -> object:
    word = str(value).strip().lower()
    meanings = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
    return "stepThrough" if word == "stepthrough" else meanings.get(word, value)


Verbosity = Literal["minimal", "normal", "verbose", "trace"]


@dataclass(frozen=True, kw_only=True)
class Fault(Shape):
    path: Text
    """A glob of the requests that it applies to."""
    delay_ms: Milliseconds = 0
    status: int | None = None
    """Answer with this error."""
    drop: bool = False
    """Break the connection in the middle of the answer."""
    chance: float = 1
    """How often it applies, from 0 to 1."""
    times: int | None = None
    """Apply it to so many requests, and then no more."""

    def __post_init__(self) -> None:
        if not (self.delay_ms or self.status or self.drop):
            raise ValueError("it does nothing; give it delay_ms, status or drop")
        if self.status is not None and not 400 <= self.status <= 599:
            raise ValueError("status must be from 400 to 599")
        if not 0 <= self.chance <= 1:
            raise ValueError("chance must be from 0 to 1")


@dataclass(frozen=True, kw_only=True)
class Settings(Shape):
    """The settings of one project, after flags, variables and the config file are merged."""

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
    isolation: Annotated[Literal["on", "credentialless", "off"], Read(_switch, also=bool)] = "on"
    """Cross-origin isolation, which SharedArrayBuffer and WebAssembly threads need."""
    https: bool = False
    """Serve over TLS, with a certificate made on this machine."""
    open: bool = False
    """Open the app in the browser at the start."""
    entry: Text = ""
    """The app's page, where it is not index.html and the folder has several."""
    spa: bool = False
    """Answer a navigation to a missing page with the app's page."""
    base: Annotated[str, Read(parsers.base)] = "/"
    """The path that the app is served under."""
    mounts: Annotated[dict[str, str], Read(parsers.mounts)] = field(default_factory=dict)
    """More folders to serve, by their path in the site."""
    proxy: Annotated[dict[str, str], Read(parsers.proxies)] = field(default_factory=dict)
    """Addresses to pass requests and WebSockets on to, by the start of their path."""
    headers: Annotated[dict[str, str], Read(parsers.headers)] = field(default_factory=dict)
    """Headers for every answer. An empty value removes one of probar's."""
    encodings: Annotated[dict[str, str], Read(parsers.encodings)] = field(default_factory=dict)
    """By glob, the Content-Encoding of files that are stored compressed: br, gzip, zstd or none."""
    throttle: Annotated[str, Read(parsers.throttle)] = ""
    """A slow network: 2g, slow-3g, 3g, 4g, dsl, cable, or a rate such as 500kbps/200ms."""
    faults: tuple[Fault, ...] = ()
    """Delays and failures, so that loading and error states can be seen."""

    build: Text = ""
    """The command that builds the app. It runs at the start, and whenever a source is saved."""
    build_sources: Texts = ()
    """Globs of the sources, as in .gitignore. Without them, the source files of the usual languages."""

    verbosity: Annotated[Verbosity | None, Read(lowered)] = None
    """How much the debug trace says. Giving it turns the trace on."""
    log_file: Text = ""
    """A file for the debug trace. Giving it turns the trace on."""
    break_on: Texts = ()
    """Where to pause: request=GLOB. For playbooks also state=, event=, source=FILE:LINE, function=, trap or error."""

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

    lint: bool | None = None
    """Lint while serving. Without it, the dashboard does and the plain output does not."""
    lint_rules: Annotated[tuple[LintRule, ...], Read(listed_rules, also=dict[str, str | bool])] = ()
    """Findings to turn off or regrade, by code and by file. The last rule that matches decides."""
    lint_schemas: dict[str, str] = field(default_factory=dict)
    """By glob in the served folder, the JSON Schema that those files must fit: a path from the project's folder."""

    memory_profile: bool = False
    """Measure WebAssembly memory, in pages and their workers."""
    memory_threshold: Annotated[int | None, Read(parse_bytes, int | str)] = None
    """More memory than this is an alert, and fails a test. Giving it turns the profile on."""
    memory_counter: Text = ""
    """The export that gives the bytes in use, if the module has one."""

    allow_errors: AllowedErrors = ()
    """Texts, or /patterns/, of errors that do not fail a check or a run. The report counts them."""
    fail_on: Troubles = ()
    """What else fails a check or a run: console_error, failed_request or leak."""

    sources: Texts = ()
    """Globs of your own code, as in .gitignore. Without them, the files in the project, less dependencies' folders."""
    source_roots: dict[str, str] = field(default_factory=dict)
    """By a folder that debug information names, the folder that has its files here: a path from the project's."""

    record: bool = True
    """Record each run of a playbook: a failure leaves a recording, and the debugger can step back."""
    hold_time: bool = True
    """While the debugger is paused, the app's clock stands still and its responses wait. It needs `record`."""
    spare_page: bool = True
    """In a long run the debugger keeps a second page one step behind, so that going back one step is quick."""
    browsers: Annotated[tuple[str, ...], Read(read_browsers, str | list[str])] = ()
    """Where `probar test` runs: chrome, firefox, safari, edge, android or ios. Without them, as in browsers.yaml."""
    viewports: Annotated[tuple[str, ...], Read(read_viewports, str | list[str])] = ()
    """mobile, tablet, desktop, wide, or a size such as 1280x720."""
    themes: Annotated[tuple[str, ...], Read(read_themes, str | list[str])] = ()
    playbooks: Texts = ()
    """Globs of the playbooks that `probar test` runs. Without them, all in playbooks/ and beside it."""
    workers: Annotated[int, Read(parsers.workers, int | Literal["auto"])] = 1
    """How many playbooks run at a time, each in a browser of its own. auto is one for every two cores, from 2 to 8."""
    retries: Annotated[int, Read(parsers.retries)] = 0
    """How many more times a run that fails is tried. One that then passes is flaky."""
    timeout_ms: Milliseconds = 30_000
    """How long a playbook's step may take, where the playbook does not say."""
    avoid: Texts = ()
    """Selectors of what `probar explore` never touches."""
    allow_requests: Texts = ()
    """Globs of the requests to other origins, and of the writes to a backend, that `probar explore` lets through."""
    terminal_images: bool = True
    """Draw the page with Kitty's graphics or Sixel, where the terminal says that it has them."""
    chrome_args: Text = ""
    """More arguments for the browser that probar starts, written as in a shell."""
    debug: Annotated[Literal[True, False, "stepThrough"], Read(_debug_mode)] = False
    """Trace the server's requests. A playbook pauses at breakpoints and failures; with stepThrough, at every step."""

    @property
    def profiles_memory(self) -> bool:
        return self.memory_profile or self.memory_threshold is not None or "leak" in self.fail_on

    def is_proxied(self, url_path: str) -> bool:
        """Whether a request for this path goes to a backend."""
        return any(f"{unquote(url_path)}/".startswith(f"{prefix.rstrip('/')}/") for prefix in self.proxy)

    @property
    def tracing(self) -> Verbosity | None:
        return self.verbosity or ("verbose" if self.debug or self.log_file else None)
