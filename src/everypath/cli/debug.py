"""`everypath debug`."""

from contextlib import closing
from typing import Any

import click

from everypath.cli.arguments import files_argument, option_flags, pythonpath_flag
from everypath.cli.refusals import json_flag, print_notice, refusing
from everypath.cli.settings import refusal_of
from everypath.cli.status import Status
from everypath.model.options import FlagError, make_options


@click.command()
@files_argument("targets", "FILE...|CASE")
@click.option("-c", "commands", multiple=True, metavar="COMMAND", help="Run these, and end.")
@option_flags("slack", "tasks", "atomic", "outside")
@pythonpath_flag
@json_flag
@refusing
def debug(
    targets: tuple[str, ...],
    commands: tuple[str, ...],
    pythonpath: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> Status:
    """Step through a program by temporal formulas.

    It takes .pet files, one Python test, or a saved case. At its prompt, `help` lists the commands.

    \b
    Examples:
      everypath debug mutex0.pet mutex1.pet
      everypath debug test_bank.py::test_withdraw -c "let amount = 60" -c "step F failed"
      everypath debug .everypath/cases/test_withdraw-1a2b3c4d.json -c "step F withdraw at 14"

    \b
    Exit status:
      0  the commands were run, whether or not they found a step
      2  wrong usage, a wrong command, or a program that cannot be run
    """
    from everypath.cli.prompt import Prompt
    from everypath.tasks.debug import open_stack

    try:
        options = make_options(**flags)
    except FlagError as error:
        raise refusal_of(error.flag, error.problem) from None
    stack = open_stack(
        targets, options, pythonpath, lambda words: print_notice(f"Warning: {words}")
    )
    with closing(stack.machine):
        return Prompt(stack, as_json=as_json).run(commands)
