"""`everypath cover`. A suite may start `cover awk` hundreds of times, so each loads only itself."""

from importlib import import_module

import click

_COMMANDS = ("awk", "run", "report")


class _OnDemand(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"everypath.cli.cover_{cmd_name}"), cmd_name)
        return command


@click.group(cls=_OnDemand)
def cover() -> None:
    """Find what has never run: measure AWK, and report on profiles.

    \b
    Examples:
      everypath cover awk -coverprofile cover.out -f prog.awk input.txt
      everypath cover run --profile cover.out -- make test
      everypath cover report cover.out --format html -o cover.html
    """
