"""`everypath cover report`."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

import click

from everypath.cli import output
from everypath.cli.arguments import file_flag, files_argument
from everypath.cli.refusals import chosen_format, print_document, print_notice, print_refusal
from everypath.cli.status import Status
from everypath.cover.merging import is_inline
from everypath.cover.profiles import beside
from everypath.cover.summaries import Summary, Tally
from everypath.model.errors import EverypathError
from everypath.report import coverage_wording as wording
from everypath.report.cobertura import to_cobertura
from everypath.report.coverage import coverage_lines
from everypath.report.coverage_documents import coverage_document
from everypath.report.html.coverage import coverage_page
from everypath.report.html.pages import write_page
from everypath.report.lcov import to_lcov
from everypath.report.lines import plain
from everypath.system.outputs import COVERAGE_REPORT
from everypath.tasks import cover_report as task

_WRITERS: dict[str, Callable[[Summary], str]] = {
    "text": lambda summary: plain(coverage_lines(summary, 100)) + "\n",
    "html": coverage_page,
    "lcov": to_lcov,
    "cobertura": to_cobertura,
    "json": lambda summary: json.dumps(coverage_document(summary), indent=2) + "\n",
}
_BY_SUFFIX = {
    ".html": "html",
    ".info": "lcov",
    ".lcov": "lcov",
    ".xml": "cobertura",
    ".json": "json",
}


def _percentage(context: click.Context, flag: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        if 0 <= (number := float(text.removesuffix("%"))) <= 100:
            return number
    raise click.BadParameter(f"{text!r} is not a percentage from 0 to 100.")


@click.command()
@files_argument("profiles", "PROFILE...")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_WRITERS), case_sensitive=False),
    help="Default: by the suffix of -o, or else text.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@file_flag("-o", "--output", "path", metavar="PATH", help="Write the report to this file.")
@click.option(
    "--fail-under",
    metavar="PERCENT",
    callback=_percentage,
    help="Exit with 1 if fewer of the statements ran.",
)
@click.option(
    "--fail-under-branches",
    metavar="PERCENT",
    callback=_percentage,
    help="The same, for the outcomes of branches.",
)
@click.option("--include", multiple=True, metavar="GLOB", help="Report on these files only.")
@click.option("--omit", multiple=True, metavar="GLOB", help="Leave these files out.")
def report(
    profiles: tuple[str, ...],
    form: str | None,
    as_json: bool,
    path: str | None,
    fail_under: float | None,
    fail_under_branches: float | None,
    include: tuple[str, ...],
    omit: tuple[str, ...],
) -> Status:
    """Merge cover profiles, and show what never ran.

    It reads the profiles of `cover awk`, `cover run`, `explore --cover`, GoAWK and Go.

    \b
    Examples:
      everypath cover report cover.out --fail-under 90
      everypath cover report unit.out system.out --format html -o cover.html
      everypath cover report cover.out --include 'src/*' --format lcov

    \b
    Exit status:
      0  the report was made
      1  coverage is under --fail-under or --fail-under-branches
      2  a profile cannot be read, or the profiles cannot be merged
    """
    form = chosen_format(form, as_json) or _BY_SUFFIX.get(os.path.splitext(path or "")[1], "text")
    inputs = {os.path.realpath(name) for each in profiles for name in (each, beside(each))}
    if path and os.path.realpath(path) in inputs:
        raise click.UsageError(f"-o {path} would overwrite a profile that is being read.")
    try:
        summary = task.summarise(profiles, include=include, omit=omit)
        _write(summary, form, None if path == "-" else path)
    except EverypathError as error:
        print_refusal(error)
        if form == "json":
            print_document({"error": str(error)})
        return Status.ERROR
    shortfalls = [
        _falls_short(summary.tallies.statements, "statements", fail_under),
        _falls_short(summary.tallies.branches, "branches", fail_under_branches),
    ]
    return Status.FAILURE if any(shortfalls) else Status.OK


def _write(summary: Summary, form: str, path: str | None) -> None:
    if path:
        write_page(path, _WRITERS[form](summary), COVERAGE_REPORT)
    elif form == "text":
        output.print_lines(coverage_lines(summary, output.width()))
    else:
        click.echo(_WRITERS[form](summary).encode(errors="surrogateescape"), nl=False)
    if form in ("lcov", "cobertura"):  # these have no place for remarks
        for caveat in wording.caveats(summary):
            _warn(caveat)
    if form == "lcov" and any(is_inline(file.found.path) for file in summary.files):
        _warn("inline programs are left out, because lcov needs a file for each source.")


def _falls_short(tally: Tally, kind: str, least: float | None) -> bool:
    """Having measured nothing is short of any target but 0."""
    if not least or (
        tally.total and Fraction(100 * tally.covered, tally.total) >= Fraction(str(least))
    ):
        return False
    found = (
        f"{wording.percent(tally)} of {kind} were covered"
        if tally.total
        else f"no {kind} were measured"
    )
    _warn(f"{found}, and {least:g}% is required.")
    return True


def _warn(message: str) -> None:
    print_notice(f"everypath: {message}")
