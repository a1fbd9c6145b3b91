"""`everypath cover run`."""

import click

from everypath.cli import foreground
from everypath.cli.arguments import file_flag, files_argument
from everypath.cli.cover_awk import pass_on
from everypath.cli.refusals import refusing
from everypath.model.cover.counts import Mode
from everypath.tasks import cover_run as task
from everypath.tasks.cover_awk import Destination


@click.command(context_settings={"allow_interspersed_args": False})
@file_flag("--profile", required=True, help="Write the profile here.")
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode]),
    default="set",
    help="Record whether each block ran (the default), or how often.",
)
@click.option("--append", is_flag=True, help="Add to the profile. Parallel runs may share one.")
@click.option("--awk", metavar="PROGRAM", help="What the name `awk` runs, such as mawk or busybox.")
@files_argument("command", "-- COMMAND...")
@refusing
def run(profile: str, mode: str, append: bool, awk: str | None, command: tuple[str, ...]) -> int:
    """Run a command, and measure every awk that it starts.

    That is each awk, gawk, mawk, nawk, original-awk, goawk and `busybox awk` that is found through
    PATH. The command's output and exit status are passed on untouched.

    \b
    Examples:
      everypath cover run --profile cover.out -- make test
      everypath cover run --awk mawk --mode count --profile cover.out -- ./t.sh
    """
    to = Destination(profile, Mode(mode), append)
    return pass_on(task.measure(command, awk, to, foreground.run))
