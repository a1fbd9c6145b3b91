"""The `everypath` command."""

import sys
from typing import NoReturn

import click

from everypath.cli.debug import debug
from everypath.cli.explore import explore
from everypath.cli.output import print_json
from everypath.cli.paths import paths
from everypath.cli.refusals import print_document
from everypath.cli.replay import replay
from everypath.cli.status import Status
from everypath.model.results import Result, Verdict


@click.group(
    commands=[explore, replay, paths, debug],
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
        if "--json" in ours and ours[0] in (paths.name, debug.name):
            print_document({"error": error.format_message()})
        elif "--json" in ours:
            print_json([Result("", Verdict.ERROR, message=error.format_message())])
        status = Status.ERROR
    except click.Abort:
        status = Status.INTERRUPTED
    sys.exit(int(status or 0))
