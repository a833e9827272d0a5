"""A group whose first argument may be a path instead of a subcommand: `probar serve dist` beside `serve tree`."""

from pathlib import Path
from typing import Any

import click

from probar_tui.core.text import nearest


class _Context(click.Context):
    @property
    def command_path(self) -> str:
        return super().command_path.rstrip()


class DefaultGroup(click.Group):
    def __init__(self, *args: Any, default: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.default = default

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        commands = self.list_commands(ctx)
        own_options = [name for parameter in self.get_params(ctx) for name in parameter.opts]
        is_completing = ctx.resilient_parsing and not args
        if is_completing or (args and args[0] in (*commands, *own_options) and args[0] != self.name):
            return super().parse_args(ctx, args)
        if args and args[0].isalpha() and not Path(args[0]).exists() and (meant := nearest(args[0], commands)):
            ctx.fail(f"'{args[0]}' is neither a command nor a folder. Did you mean '{meant[0]}'?")
        return super().parse_args(ctx, [self.default, *args])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """A default that stands in for its group has no name of its own in a usage line."""
        name, command, rest = super().resolve_command(ctx, args)
        if command and name == self.name:
            name, command.context_class = "", _Context
        return name, command, rest
