"""`everypath export`."""

import click

from everypath.cli import completion
from everypath.cli.interrupts import interruptible
from everypath.cli.refusals import refusing
from everypath.cli.status import Status
from everypath.model.errors import EverypathError
from everypath.system.outputs import EXPORTED_TEST, check_destination, write_output
from everypath.tasks import export as task


@click.command()
@click.argument("case", shell_complete=completion.files)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    shell_complete=completion.files,
    help="Write the test to this file instead of printing it.",
)
@refusing
def export(case: str, output: str | None) -> int:
    """Make a pytest file that forces a saved failure, and needs no everypath.

    \b
    Examples:
      everypath export .everypath/cases/test_withdraw-1a2b3c4d.json -o test_overdrawn.py

    \b
    Exit status:
      0  the file has been tried, and fails in the same way
      2  the case cannot be read, no longer fails, or cannot be forced
    """
    if output is not None:
        check_destination(output, EXPORTED_TEST)
    with interruptible() as cancelled:
        try:
            text = task.export(case, cancelled)
        except EverypathError as error:
            if cancelled():
                return Status.INTERRUPTED
            raise EverypathError(f"{case}: {error}") from None
    if output is None:
        click.echo(text.encode(), nl=False)
    else:
        write_output(output, text, EXPORTED_TEST)
    return 0
