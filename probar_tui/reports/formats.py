"""The formats of `--report`, and the files that a report must not replace."""

import re
from pathlib import Path

from probar_tui.core.errors import InputError, Location
from probar_tui.core.storage import start_of

FORMATS = {".txt": "text", ".json": "json", ".xml": "junit", ".html": "html", ".msgpack": "msgpack", ".lcov": "lcov"}
"""What a report's extension stands for."""
REPORT_MARK = '<meta name="generator" content="probar">'


def spare_from_report(report: Path) -> None:
    """An earlier report may be written over, and `index.html` or a baseline may not."""
    start = start_of(report, 1024)
    if start and report.suffix.lower() == ".html" and REPORT_MARK.encode() not in start:
        raise InputError("This is a page that probar did not write.", "Name another file.", Location(report))
    if re.search(rb'"format_version": \d+,\s*"metrics": \{', start):
        raise InputError("This is a baseline, and would be lost.", "Name another file.", Location(report))
