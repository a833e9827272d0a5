"""`probar schema`: JSON Schemas, for editors."""

import sys
from pkgutil import resolve_name

import click

from probar_tui.cli.output import as_json

_SHAPES = {
    "config": "config.settings:Settings",
    "playbook": "playbook.model:Playbook",
    "scenario": "load.shapes:Scenario",
}


@click.command("schema")
@click.argument("kind", type=click.Choice(list(_SHAPES), case_sensitive=False))
def command(kind: str) -> None:
    """Print the JSON Schema of a kind of file, so that an editor can complete and check it.

    \b
    Example:
      probar schema playbook > playbook.schema.json
    """
    from probar_tui.config.validation import json_schema

    sys.stdout.write(as_json(json_schema(resolve_name(f"probar_tui.{_SHAPES[kind]}"))))
