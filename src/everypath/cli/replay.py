"""`everypath replay`."""

import os
import termios
from collections.abc import Iterator
from contextlib import contextmanager

import click

from everypath.cli import completion, output
from everypath.cli.arguments import outside_flag
from everypath.cli.html_reports import html_flag, write_report
from everypath.cli.interrupts import interruptible
from everypath.cli.refusals import json_flag
from everypath.cli.status import Status, status_of
from everypath.model.results import Verdict
from everypath.report.text import replay_lines
from everypath.tasks import replay as task


@click.command()
@click.argument("case", shell_complete=completion.files)
@click.option("--full", is_flag=True, help="Print every step, however long the report gets.")
@json_flag
@html_flag
@outside_flag
@click.option("--pdb", is_flag=True, help="Open the debugger at the failure.")
def replay(
    case: str, full: bool, as_json: bool, html: str | None, outside: bool, pdb: bool
) -> Status:
    """Run a saved failure again, or search near it if the code has changed.

    \b
    Examples:
      everypath replay .everypath/cases/test_withdraw-1a2b3c4d.json
      everypath replay .everypath/cases/test_withdraw-1a2b3c4d.json --full
      everypath replay .everypath/cases/test_withdraw-1a2b3c4d.json --pdb
      everypath replay .everypath/cases/test_withdraw-1a2b3c4d.json --html report.html

    \b
    Exit status:
      0  no run that was tried fails
      1  a run fails, in the same way or another
      2  the case cannot be read, its test is gone, or its process crashed
    """
    with interruptible() as cancelled:
        result = task.replay(case, outside=outside, cancelled=cancelled)
    if as_json:
        output.print_json([result])
    else:
        output.print_lines(replay_lines(result, output.width(), full=full))
    status = status_of([result], exhaustive=False, interrupted=cancelled())
    if html is not None:
        status = write_report(html, [result], status, cancelled, replayed=True)
    if pdb and result.failures:
        # A second run, so that the report is there to read at the prompt.
        with _restoring_the_terminal():
            debugged = task.replay(case, outside=outside, debugger=2 if as_json else 1)
            if debugged.verdict is Verdict.ERROR:
                click.echo(debugged.message, err=True)
    return status


@contextmanager
def _restoring_the_terminal() -> Iterator[None]:
    """Ctrl-C ends the debugger at once, perhaps while its line editor has echo turned off."""
    settings = termios.tcgetattr(0) if os.isatty(0) else None
    try:
        yield
    except KeyboardInterrupt:
        click.echo(err=True)
    finally:
        if settings is not None:
            termios.tcsetattr(0, termios.TCSADRAIN, settings)
