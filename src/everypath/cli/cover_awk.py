"""`everypath cover awk`."""

import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

import click

from everypath.cli import foreground
from everypath.cli.refusals import print_notice, refusing
from everypath.cli.status import Status
from everypath.languages.awk import interpreters
from everypath.languages.awk.command_lines import option_at
from everypath.model.cover.counts import Mode
from everypath.tasks import cover_awk as task

_VALUED = ("-awk", "-coverprofile", "-covermode")
_BARE = ("-coverappend", "-print", "-help", "-h")


class _Untouched(click.Command):
    """Our flags stand among the awk's, whose `--` and `-F:` click would not leave alone."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["arguments"] = args
        return []


@dataclass(slots=True)
class _Arguments:
    ours: dict[str, str] = field(default_factory=dict)
    theirs: list[str] = field(default_factory=list)


@click.command(cls=_Untouched, options_metavar="[OPTIONS] AWK ARGUMENTS...", add_help_option=False)
@refusing
def awk(arguments: Sequence[str]) -> int:
    """Run an AWK program on a real awk, and write its cover profile.

    It stands in for goawk. All other arguments go to the awk, and the program's output and exit
    status are passed on untouched.

    \b
    Options, which come before the program's text:
      --awk PROGRAM       gawk, mawk, original-awk, busybox or goawk
                          (default: awk)
      -coverprofile FILE  Write the profile here.
      -covermode MODE     set (the default) or count.
      -coverappend        Add to the profile. Parallel runs may share one.
      --print             Print the instrumented program; do not run it.
      -h, --help          Show this message.

    \b
    Examples:
      everypath cover awk -coverprofile cover.out -f prog.awk input.txt
      everypath cover awk --awk mawk -covermode=count -coverappend \\
          -coverprofile=cover.out -F: '$3 == 0 { print $1 }' /etc/passwd
    """
    context = click.get_current_context()
    configured = (context.default_map or {}).get("awk")
    split = _split([f"--awk={configured}", *arguments] if configured else arguments)
    ours = split.ours
    if "-h" in ours or "-help" in ours:
        click.echo(context.get_help())
        return Status.OK
    if ours.get("-covermode", "set") not in tuple(Mode):
        raise click.UsageError("-covermode can only be one of: set, count")
    if not split.theirs:
        raise click.UsageError("there is no program: give its text, or -f FILE.")
    interpreter = interpreters.find(ours.get("-awk", "awk"))
    if "-print" in ours:
        sys.stdout.buffer.write(task.instrumented_text(interpreter, split.theirs))
        return Status.OK
    to = None
    if path := ours.get("-coverprofile"):
        to = task.Destination(path, Mode(ours.get("-covermode", "set")), "-coverappend" in ours)
    return pass_on(task.measure(interpreter, split.theirs, to, foreground.run))


def pass_on(measured: task.Measured) -> int:
    if measured.status != -signal.SIGPIPE:  # as after `| head`, which awk too takes in silence
        for warning in measured.warnings:
            print_notice(f"everypath: {warning}")
    return foreground.end_like(measured.status)


def _split(arguments: Sequence[str]) -> _Arguments:
    split, index, family = _Arguments(), 0, "gawk"
    while option := option_at(arguments, index, family):
        word, equals, value = arguments[index].partition("=")
        name = word[1:] if word.startswith("--") else word
        if name in _VALUED:
            index += not equals
            if index == len(arguments):
                raise click.UsageError(f"flag needs an argument: {word}")
            split.ours[name] = value if equals else arguments[index]
            if name == "-awk":
                family = interpreters.find(split.ours[name]).family
        elif name in _BARE and not equals:
            split.ours[name] = ""
        elif name.startswith("-cover"):
            raise click.UsageError(f"flag provided but not defined: {arguments[index]}")
        elif option.name == "-E":
            break
        else:
            split.theirs += arguments[index : option.after]
            index = option.after - 1
        index += 1
    split.theirs += arguments[index:]
    return split
