"""The `everypath` command."""

import os
import signal
import sys
from itertools import pairwise
from typing import NoReturn

import click

from everypath.cli import streams
from everypath.cli.groups import OnDemand
from everypath.cli.settings import defaults_for
from everypath.cli.status import Status
from everypath.model.errors import shortage

_COMMANDS = (
    "explore",
    "check",
    "replay",
    "export",
    "paths",
    "debug",
    "ui",
    "locate",
    "cover",
    "java",
)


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
    modules={name: name for name in _COMMANDS},
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="everypath")
def everypath() -> None:
    """Run an ordinary test under every thread schedule and every input.

    \b
    Examples:
      everypath explore test_bank.py
      everypath replay .everypath/cases/test_withdraw-1a2b3c4d.json --pdb
      everypath locate src --pytest
      everypath cover run --profile cover.out -- make test
    """
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])  # blocked by `__main__`


def main() -> NoReturn:
    output = streams.take_over()
    try:
        status = _run(sys.argv[1:], output)
        sys.stdout.flush()
    except streams.OutputLost as lost:
        if isinstance(lost.error, BrokenPipeError):
            status = Status.UNREAD
        else:
            click.echo(f"Error: the output cannot be written: {lost.error.strerror}.", err=True)
            status = Status.ERROR
    except KeyboardInterrupt:  # a second one, while the first was being answered
        status = Status.INTERRUPTED
    # From here on Ctrl-C would only be shown as an exception in some finalizer.
    signal.signal(signal.SIGINT, lambda number, frame: os._exit(status))
    sys.exit(int(status))


def _run(arguments: list[str], output: streams.Outlet) -> int:
    status = Status.ERROR
    try:
        return int(everypath.main(arguments, prog_name="everypath", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        message = error.format_message()
    except (OSError, MemoryError) as error:
        message = shortage(error)
        click.echo(f"Error: {message}", err=True)
    except click.Abort:
        status, message = Status.INTERRUPTED, "it was interrupted."
    ours = arguments[: arguments.index("--")] if "--" in arguments else arguments
    wants_json = (
        "--json" in ours or "--format=json" in ours or ("--format", "json") in pairwise(ours)
    )
    if wants_json and not output.is_used:
        _print_refusal(ours[0], message)
    return status


def _print_refusal(command: str, message: str) -> None:
    """Why there is no answer, in the shape of that command's other JSON documents."""
    from everypath.cli.output import print_json
    from everypath.cli.refusals import print_document
    from everypath.model.results import Result, Verdict

    if command in _COMMANDS and command not in ("explore", "check", "replay"):
        print_document({"error": message})
    else:
        print_json([Result("", Verdict.ERROR, message=message)])
