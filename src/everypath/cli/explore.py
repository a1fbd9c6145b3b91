"""`everypath explore`."""

from functools import partial
from typing import Any

import click

from everypath.cli.arguments import (
    WithProgramArguments,
    file_flag,
    files_argument,
    option_flags,
    pythonpath_flag,
)
from everypath.cli.html_reports import html_flag
from everypath.cli.refusals import json_flag
from everypath.cli.results import cover_flag, print_results, races_flag
from everypath.cli.settings import refusal_of
from everypath.cli.status import Status
from everypath.model.options import FlagError, make_options
from everypath.tasks import explore as task
from everypath.tasks.flags import make_placement


@click.command(cls=WithProgramArguments)
@files_argument("targets", "TARGET... [-- PROGRAM ARGUMENTS]")
@option_flags()
@pythonpath_flag
@file_flag(
    "--classpath",
    "-cp",
    multiple=True,
    metavar="PATH",
    help="For Java: folders and jars, with colons between them.",
)
@click.option("-j", "--jobs", metavar="N|auto", help="Share each search among N processes.")
@click.option(
    "--cluster",
    metavar="ADDRESS|local",
    help="Use the workers of this Dask scheduler; local starts one, with -j workers.",
)
@file_flag(
    "--send",
    multiple=True,
    metavar="NAME|PATH",
    help="A variable or a file that a cluster's workers may have.",
)
@file_flag("--checkpoint", help="Save the search here, and resume it if the file exists.")
@cover_flag
@races_flag
@html_flag
@json_flag
def explore(
    targets: tuple[str, ...],
    arguments: tuple[str, ...],
    pythonpath: tuple[str, ...],
    classpath: tuple[str, ...],
    jobs: str | None,
    cluster: str | None,
    send: tuple[str, ...],
    checkpoint: str | None,
    cover: str | None,
    html: str | None,
    as_json: bool,
    races: bool,
    **flags: Any,
) -> Status:
    """Look for an input and a schedule that break a test.

    A TARGET is file.py (all its test_* functions), file.py::name, file.py::Class::name, a
    folder (all its test_*.py and *_test.py), .pet files (together, one program),
    Main.java, or a Java class on --classpath. A Java target may end in ::method.

    \b
    Examples:
      everypath explore test_bank.py
      everypath explore test_bank.py::test_withdraw --exhaustive
      everypath explore tests --time 60 --atomic logging --json
      everypath explore shop.Bank --classpath classes
      everypath explore test_bank.py --exhaustive -j auto --checkpoint bank.json

    \b
    Exit status:
      0  no failure was found
      1  a failure was found
      2  wrong usage, a target that could not be run, or no run was completed
      3  --exhaustive was asked for, and the search is incomplete
    """
    try:
        options = make_options(**flags)
        placement = make_placement(jobs, cluster, checkpoint, send)
    except FlagError as error:
        raise refusal_of(error.flag, error.problem) from None
    found = partial(
        task.explore,
        targets,
        options,
        arguments=arguments,
        import_path=(*pythonpath, *(p for text in classpath for p in text.split(":") if p)),
        placement=placement,
        cover=cover,
    )
    return print_results(found, options, cover, html, as_json=as_json, all_races=races)
