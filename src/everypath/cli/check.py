"""`everypath check`."""

from functools import partial
from typing import Any

import click

from everypath.cli.arguments import files_argument, option_flags, pythonpath_flag
from everypath.cli.html_reports import html_flag
from everypath.cli.refusals import json_flag
from everypath.cli.results import cover_flag, print_results, races_flag
from everypath.cli.settings import refusal_of
from everypath.cli.status import Status
from everypath.model.options import FLAGS, FlagError
from everypath.tasks import check as task
from everypath.tasks.flags import make_placement


@click.command()
@files_argument("targets", "TARGET...")
@click.option(
    "--method", "methods", multiple=True, metavar="NAME", help="Call only these. May be repeated."
)
@click.option("--threads", type=int, default=2, metavar="N", help="At most.  [default: 2]")
@click.option("--calls", type=int, default=2, metavar="N", help="In each thread.  [default: 2]")
@click.option(
    "--slack",
    type=float,
    default=0.0,
    metavar="SECONDS",
    help="How early sleeps and timeouts may end.  [default: 0]",
)
@option_flags(*[name for name in FLAGS if FLAGS[name].help and name not in task.OWN_FLAGS])
@pythonpath_flag
@click.option("-j", "--jobs", metavar="N|auto", help="Check N targets at once.")
@cover_flag
@races_flag
@html_flag
@json_flag
def check(
    targets: tuple[str, ...],
    pythonpath: tuple[str, ...],
    jobs: str | None,
    cover: str | None,
    html: str | None,
    as_json: bool,
    races: bool,
    **flags: Any,
) -> Status:
    """Find out whether a class is thread-safe, with no test.

    Its methods are called from several threads, and must give results that some serial order of
    the calls gives. A TARGET is file.py::Name, for a class or a function that returns the object;
    a dotted name; or a call of one.

    \b
    Examples:
      everypath check shop.py::Inventory
      everypath check "cachetools.LRUCache(2)" --html report.html
      everypath check "queue.Queue(2)" --method put --method get --method qsize

    \b
    Exit status:
      0  no failure was found
      1  a failure was found
      2  wrong usage, or a target that could not be run
      3  --exhaustive was asked for, and the check is incomplete
    """
    try:
        options, request = task.settings(**flags)
        at_once = make_placement(jobs).jobs or 1
    except FlagError as error:
        raise refusal_of(error.flag, error.problem) from None
    found = partial(
        task.check, targets, options, request, import_path=pythonpath, jobs=at_once, cover=cover
    )
    return print_results(found, options, cover, html, as_json=as_json, all_races=races)
