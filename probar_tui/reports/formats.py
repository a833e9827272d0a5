"""The formats of `--report`, and the files that a report must not replace."""

import re
from pathlib import Path

from probar_tui.core.errors import InputError, Location
from probar_tui.core.storage import start_of

FORMATS = {".txt": "text", ".json": "json", ".xml": "junit", ".html": "html", ".msgpack": "msgpack", ".lcov": "lcov"}
"""What a report's extension stands for."""
REPORT_MARK = '<meta name="generator" content="probar">'
_JSON_STARTS = (
    rb'("format_version": \d+,\s*("name": ".*?",\s*"url": ".*?",\s*)?)?"passed": (true|false)',
    rb'"files_checked": \d',
    rb'"identical": (true|false)',
    rb'"differ": (true|false)',
    rb'"total": \d+,\s*"max": \d+,\s*"verified"',
    rb'"file": ".*?",\s*"(duration_ms|setup)"',
    rb'"name": ".*?",\s*"size": \d+,\s*"mime_type"',
    rb'"runs": \[\s*\{\s*"playbook"',
    rb"\}",
)
"""How the JSON of each command begins. An empty object is nothing to lose."""
_OWN = {
    "json": re.compile(rb"\A\s*\{\s*(%b)" % b"|".join(_JSON_STARTS)),
    "junit": re.compile(rb"<testsuite"),
    "html": re.compile(re.escape(REPORT_MARK.encode())),
    "msgpack": re.compile(rb"\xa6passed"),
    "lcov": re.compile(rb"\A(TN|SF):"),
}


def spare_from_report(report: Path) -> None:
    """An earlier report may be written over, and `index.html`, `package.json` or a baseline may not.

    A text report has no mark to know it by.
    """
    start, own = start_of(report, 4096), _OWN.get(FORMATS.get(report.suffix.lower(), ""))
    if own and start.strip() and not own.search(start):
        message = "This file is not a report that probar wrote, and would be lost."
        raise InputError(message, "Name another file, or delete this one.", Location(report))
