"""The `everypath` command."""

import sys
from importlib.util import find_spec
from typing import NoReturn

import click

from everypath.cli.groups import OnDemand
from everypath.cli.settings import defaults_for
from everypath.cli.status import Status

_COMMANDS = ("explore", "replay", "paths", "debug", "ui", "locate", "cover", "java")


class _WithSettings(OnDemand):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name and command and not ctx.resilient_parsing:
            ctx.default_map = {name: defaults_for(command, rest, ctx)}
        return name, command, rest


@click.group(
    cls=_WithSettings,
    modules={name: name for name in _COMMANDS if find_spec(f"everypath.cli.{name}")},
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="everypath")
def everypath() -> None:
    """Run an ordinary test under every thread schedule and every input.

    \b
    Examples:
      everypath explore test_bank.py
      everypath replay .everypath/cases/test_withdraw-1a2b3c4d.json --pdb
    """


def main() -> NoReturn:
    arguments = sys.argv[1:]
    try:
        status = everypath.main(arguments, prog_name="everypath", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        ours = arguments[: arguments.index("--")] if "--" in arguments else arguments
        if "--json" in ours:
            _print_refusal(ours[0], error.format_message())
        status = Status.ERROR
    except click.Abort:
        status = Status.INTERRUPTED
    sys.exit(int(status or 0))


def _print_refusal(command: str, message: str) -> None:
    """Wrong usage, in the shape of that command's other JSON documents."""
    from everypath.cli.output import print_json
    from everypath.cli.refusals import print_document
    from everypath.model.results import Result, Verdict

    if command in _COMMANDS and command not in ("explore", "replay"):
        print_document({"error": message})
    else:
        print_json([Result("", Verdict.ERROR, message=message)])
