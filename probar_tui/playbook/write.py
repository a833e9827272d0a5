"""Writes a playbook that probar has drafted."""

import json
from pathlib import Path
from typing import Any

import yaml

from probar_tui.core.storage import write_atomically
from probar_tui.playbook.load import CompiledPlaybook, load


def write_playbook(playbook: dict[str, Any], path: Path) -> CompiledPlaybook:
    """Returns the playbook as it loads from its new file."""
    unshared = json.loads(json.dumps(playbook))  # YAML would write an action that is there twice as an alias.
    text = yaml.safe_dump(unshared, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    write_atomically(path, text)
    return load(path)[0]
