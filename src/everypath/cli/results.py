"""Prints the results of `explore` or `check` as they come, and gives the exit status."""

from collections.abc import Callable, Generator
from contextlib import closing, suppress

import click

from everypath.cli import output
from everypath.cli.arguments import file_flag
from everypath.cli.html_reports import write_report
from everypath.cli.interrupts import interruptible
from everypath.cli.progress import Meter
from everypath.cli.status import Status, status_of
from everypath.model.errors import EverypathError
from everypath.model.options import Options
from everypath.model.results import Result, Verdict
from everypath.report.lines import BLANK
from everypath.report.text import result_lines, summary_lines
from everypath.system.atomic_write import is_stream
from everypath.workers.serial import NOT_STARTED

cover_flag = file_flag(
    "--cover", metavar="PROFILE", help="Write the lines and branches that the runs reached."
)
races_flag = click.option("--races", is_flag=True, help="List each data race that was met.")


def print_results(
    search: Callable[..., Generator[Result, None, None]],
    options: Options,
    cover: str | None,
    html: str | None,
    *,
    as_json: bool,
    all_races: bool,
) -> Status:
    meter = Meter()
    results: list[Result] = []
    is_covered = False
    with suppress(KeyboardInterrupt), interruptible() as cancelled:
        found = search(progress=meter.show, cancelled=cancelled)
        try:
            with closing(found):
                for result in found:
                    meter.clear()
                    if not as_json and NOT_STARTED not in result.limits:
                        previous = results[-1] if results else None
                        output.print_lines(
                            result_lines(result, output.width(), previous, all_races=all_races)
                        )
                    results.append(result)
            is_covered = True
        except EverypathError as error:
            results.append(Result(str(cover), Verdict.ERROR, message=str(error)))
            if not as_json:
                output.print_lines(result_lines(results[-1], output.width()))
        finally:
            meter.clear()
    if as_json:
        output.print_json(results)
    elif len(results) > 1 or cancelled():
        started = [result for result in results if NOT_STARTED not in result.limits]
        output.print_lines(summary_lines(started, interrupted=cancelled()))
    if cover and not as_json and is_covered:
        _print_coverage(cover)
    status = status_of(results, exhaustive=options.exhaustive, interrupted=cancelled())
    if not (cancelled() or any(result.completed_a_run for result in results)):
        status = Status.ERROR  # a gate that checked nothing must not be green
    return status if html is None else write_report(html, results, status, cancelled)


def _print_coverage(profile: str) -> None:
    from everypath.report.coverage import coverage_lines
    from everypath.tasks.cover_report import summarise

    if not is_stream(profile):  # a stream cannot be read back
        output.print_lines([BLANK, *coverage_lines(summarise([profile]), output.width())])
