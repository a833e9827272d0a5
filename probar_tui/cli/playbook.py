"""`probar playbook`: a second spelling of `test` and of `validate --static`."""

from typing import Any

import click

from probar_tui.cli.test import run_options
from probar_tui.cli.validate import check_statically


@click.command("playbook")
@click.option("--validate", is_flag=True, help="Only check the files; start no browser.")
@run_options
def command(validate: bool, **flags: Any) -> int:
    """Run playbooks, as `probar test` does.

    \b
    Examples:
      probar playbook playbooks/boot.yaml
      probar playbook playbooks/boot.yaml --validate
    """
    if validate:
        return check_statically(flags)
    from probar_tui.cli.suite import run_suite

    return run_suite(flags)
