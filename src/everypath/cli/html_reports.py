"""`--html FILE` on `explore` and `replay`."""

from collections.abc import Callable, Sequence

import click

from everypath.cli.arguments import file_flag
from everypath.cli.interrupts import interruptible
from everypath.cli.progress import Meter
from everypath.cli.refusals import print_notice, print_refusal
from everypath.cli.status import Status
from everypath.model.errors import EverypathError
from everypath.model.results import Result
from everypath.system.outputs import PAGE, OutputKind, check_destination


def check_output(flag: str, path: str | None, kind: OutputKind) -> str | None:
    """Before the work, which may be long."""
    if path is not None:
        try:
            check_destination(path, kind)
        except EverypathError as error:
            raise click.UsageError(f"{flag}: {error}") from None
    return path


html_flag = file_flag(
    "--html",
    callback=lambda context, option, path: check_output("--html", path, PAGE),
    help="Also write the report as one HTML page.",
)


def write_report(
    path: str,
    results: Sequence[Result],
    status: Status,
    cancelled: Callable[[], bool],
    *,
    replayed: bool = False,
) -> Status:
    """The command's status, which is an error if the page is not written and nothing failed."""
    from everypath.report.html.pages import write_page
    from everypath.report.html.results import Entry, entries_of, results_page
    from everypath.tasks.examine import examine_saved

    entries: list[Entry] = []
    meter, total = Meter(), sum(len(result.failures) or 1 for result in results)
    with interruptible() as stopped:

        def is_stopped() -> bool:
            """It is asked several times a second while a failure is run again."""
            meter.say(lambda: f"{len(entries):,} of {total:,} results: making the page")
            return cancelled() or stopped()

        try:
            for result in results:
                found = [examine_saved(failure, is_stopped) for failure in result.failures]
                entries += entries_of(result, found, replayed=replayed)
        finally:
            meter.clear()
    try:
        write_page(path, results_page(entries))
    except EverypathError as error:
        print_refusal(error)
        return status if status is Status.FAILURE else Status.ERROR
    print_notice(f"Wrote {path}")
    return status
