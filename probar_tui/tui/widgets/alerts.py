"""What needs the user now, above the footer of every tab: a held request, a failed build, why the page is blank."""

import re
from collections.abc import Iterator

from rich.text import Text

from probar_tui.core.text import ending, one_line, printable, shorten
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.stacks import stack_lines
from probar_tui.tui.widgets.notes import Notes


def output_lines(output: str) -> Iterator[Text]:
    for line in printable(output).splitlines():
        kind = re.search(r"\b(error|warning)\b", line, re.IGNORECASE)
        yield Text(line, {"error": "red", "warning": "yellow"}[kind[1].lower()] if kind else "")


def _key(key: str, label: str) -> Text:
    return Text.assemble((f"  {key}", "bold blue"), f"\u00a0{label}")


class Alerts(Notes):
    """The lines above the footer that ask for the user's attention."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(id="alerts", can_focus=False)
        self._workspace = workspace
        self._source: object = None
        self.display = False

    def pull(self) -> None:
        workspace = self._workspace
        source = (workspace.server.holds.waiting, workspace.builder and workspace.builder.last, [*workspace.diagnoses])
        if source != self._source:
            self._source, lines = source, list(self._lines())
            self.display = bool(lines)
            self.show(lines)

    def details(self) -> list[Text]:
        """In full, where the banner has room only for the start."""
        builder, lines = self._workspace.builder, list[Text]()
        for found in self._workspace.diagnoses:
            lines += [
                Text(f"✗ {one_line(found.problem.message)}", "bold red"),
                Text(f"  {one_line(found.problem.hint)}"),
                *stack_lines(found.stack),
                Text(),
            ]
        if builder and builder.last and builder.is_stale:
            lines += [
                Text(f"✗ The build {ending(builder.last.exit_code)}", "bold red"),
                *output_lines(builder.last.output),
            ]
        return lines

    def _lines(self) -> Iterator[Text]:
        builder, diagnoses = self._workspace.builder, self._workspace.diagnoses
        if held := self._workspace.server.holds.waiting:
            title = (f"Held (1 of {len(held)}): " if len(held) > 1 else "Held: ", "bold yellow")
            request = shorten(one_line(f"{held[0].request.method} {held[0].request.url}"), 100)
            yield Text.assemble(title, request, _key("R", "release"), _key("F", "fail"), _key("C", "hold no more"))
        if builder and builder.last and builder.is_stale:
            output = list(output_lines(builder.last.output))
            first = next((line.plain for line in output if line.style == "red"), output[-1].plain if output else "")
            first = first if first and builder.last.exit_code > 0 else f"It {ending(builder.last.exit_code)}."
            yield Text.assemble(("✗ The build failed. ", "bold red"), shorten(first.strip(), 100), _key("!", "all"))
        for found in diagnoses[:1]:
            cause, remedy = one_line(found.problem.message), one_line(found.problem.hint)
            more = _key("!", f"{len(diagnoses) - 1} more" if len(diagnoses) > 1 else "all")
            yield Text.assemble((f"✗ {cause} ", "bold red"), remedy, more)
