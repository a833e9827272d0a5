"""The browser's own verdict on syntax and validity, from V8 in the Node.js that comes with Playwright."""

import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from probar_tui.core.errors import SetupError

Goal = Literal["script", "module"]

_PLACE = re.compile(r"\[stdin\]:(\d+)\n[^\n]*\n(?:([ \t]*)\^)?")


class Refusal(NamedTuple):
    message: str
    line: int
    column: int


class V8:
    """A Node.js process that parses scripts and validates modules. It runs neither."""

    def __init__(self, node: str) -> None:
        self._node = node
        self._process: subprocess.Popen[bytes] | None = None
        # NODE_OPTIONS could have Node run a user's code first.
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("NODE_")}

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.close()
            command = [self._node, "--experimental-vm-modules", str(Path(__file__).with_name("v8.js"))]
            pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
            try:
                self._process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=nowhere, env=self._environment
                )
            except OSError as error:
                raise SetupError(f"Cannot start {self._node}: {error.strerror}.", "Reinstall playwright.") from error
        return self._process

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def syntax(self, text: str) -> "dict[Goal, Refusal]":
        """Raises `RecursionError` for what is nested too deeply for V8."""
        content = text.encode(errors="replace")
        errors = {goal: error for goal, error in self._ask(b"j", content).items() if error}
        if any(error["name"] == "RangeError" for error in errors.values()):
            raise RecursionError
        return {goal: _placed(error["message"], error["stack"]) for goal, error in errors.items()}

    def place_in_module(self, text: str) -> Refusal:
        """Locates a module's syntax error, in a new Node process: Node gives the line only as it exits."""
        command = [self._node, "--input-type=module", "--check"]
        done = subprocess.run(
            command, input=text.encode(errors="replace"), capture_output=True, env=self._environment, check=False
        )
        return _placed("", done.stderr.decode(errors="replace").replace("\r", ""))

    def wasm(self, content: bytes) -> tuple[str, list[str]]:
        """Why it is invalid, or else the features that it uses."""
        answer = self._ask(b"w", content)
        return answer.get("message", "").removeprefix("WebAssembly.Module(): "), answer.get("features", [])

    def _ask(self, kind: bytes, content: bytes) -> Any:
        process = self.start()
        assert process.stdin and process.stdout
        try:
            process.stdin.writelines((kind, len(content).to_bytes(4), content))
            process.stdin.flush()
            return json.loads(process.stdout.readline())
        except (OSError, ValueError) as error:
            self.close()
            raise SetupError(
                "V8 stopped in the middle of a file.", "Check that this computer has free memory."
            ) from error


def _placed(message: str, stack: str) -> Refusal:
    place = _PLACE.search(stack)
    return Refusal(message, int(place[1]), len(place[2] or "") + 1) if place else Refusal(message, 0, 0)
