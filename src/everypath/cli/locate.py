"""`everypath locate`."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

import click

from everypath.cli import completion, output
from everypath.cli.arguments import WithProgramArguments, file_flag, outside_flag
from everypath.cli.foreground import given_environment
from everypath.cli.html_reports import check_output, html_flag
from everypath.cli.interrupts import interruptible
from everypath.cli.progress import Meter
from everypath.cli.refusals import json_flag, print_document, print_notice, print_refusal, refusing
from everypath.cli.status import Status
from everypath.model.errors import EverypathError
from everypath.model.locate.recordings import InterruptedRunError, Watch
from everypath.model.locate.suspects import Centrality, Method, Ranking
from everypath.report.lines import printable
from everypath.report.suspects import ranking_document, ranking_lines
from everypath.system.outputs import GRAPH, PAGE
from everypath.tasks import locate as task

_FOR_CASES = ("source", "html", "dot", "as_json")
_REDRAW_SECONDS = 0.1


@click.command(cls=WithProgramArguments)
@click.argument(
    "source",
    type=Path,
    metavar="SOURCE|CASE [-- PYTEST ARGUMENTS]",
    shell_complete=completion.files,
)
@file_flag(
    "--tests", type=Path, help="One test on each line: shell-quoted arguments, and perhaps < FILE."
)
@file_flag("--expected", type=Path, metavar="DIR", help="Test N must print DIR/N.out.")
@click.option("--pytest", "is_suite", is_flag=True, help="Run pytest in the current folder.")
@file_flag(
    "--reference",
    "references",
    multiple=True,
    metavar="SOURCE|git:REVISION",
    help="A version to compare with. Without --expected, the first says what is right.",
)
@click.option(
    "--method",
    type=click.Choice([method.value for method in Method]),
    default=Method.BEST.value,
    show_default=True,
    help="How to rank.",
)
@click.option(
    "--centrality",
    type=click.Choice([centrality.value for centrality in Centrality]),
    help="The order of drc's second stage.  [default: out-degree]",
)
@click.option("--no-source-diff", is_flag=True, help="Ignore what changed since the reference.")
@file_flag("--main", help="The entry file in a folder.  [default: main.*]")
@click.option(
    "--cflags", default="", metavar="FLAGS", help="For the C compiler, which is $CC or cc."
)
@click.option("--awk", metavar="PROGRAM", help="The awk to run.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help=f"Stop a test after this long.  [default: {task.COMMAND_SECONDS:g}; "
    f"{task.PYTEST_SECONDS:g} with --pytest]",
)
@click.option(
    "-j", "--jobs", metavar="N|auto", help="Run N lines of --tests at once.  [default: auto]"
)
@outside_flag
@html_flag
@file_flag(
    "--dot",
    callback=lambda context, option, path: check_output("--dot", path, GRAPH),
    help="Write the call network for Graphviz.",
)
@json_flag
@refusing
def locate(source: Path, html: str | None, dot: str | None, as_json: bool, **flags: Any) -> Status:
    """Rank the functions and lines that may hold a fault.

    SOURCE is a file or a folder of C, Python or AWK. CASE is a failure that explore saved.

    \b
    Examples:
      everypath locate src --pytest
      everypath locate src --pytest --reference git:HEAD~3 -- tests/test_parser.py
      everypath locate wrap.c --tests tests.txt --expected out --html suspects.html
      everypath locate new.awk --tests tests.txt --reference old.awk --method drc
      everypath locate .everypath/cases/test_withdraw-1a2b3c4d.json

    \b
    Exit status:
      0  a ranking was made
      2  no test fails, or the program cannot be run
    """
    if "LC_CTYPE" not in given_environment():
        os.environ.pop("LC_CTYPE", None)  # Python added it, and the tests should not inherit it
    meter = Meter()
    with interruptible() as cancelled:
        try:
            ranking = _rank(
                source, flags | {"side_by_side": bool(html)}, Watch(cancelled, _telling(meter))
            )
        except (InterruptedRunError, EverypathError):
            if cancelled():
                return Status.INTERRUPTED
            raise
        finally:
            meter.clear()
    if cancelled():
        return Status.INTERRUPTED
    if as_json:
        print_document(ranking_document(ranking))
    else:
        output.print_lines(ranking_lines(ranking, output.width()))
    return _write(ranking, html, dot) if html or dot else Status.OK


def _write(ranking: Ranking, html: str | None, dot: str | None) -> Status:
    from everypath.report.html.pages import write_page
    from everypath.report.html.suspects import ranking_page
    from everypath.report.networks import network_dot

    status = Status.OK
    for path, render, kind in ((html, ranking_page, PAGE), (dot, network_dot, GRAPH)):
        if path:
            try:
                write_page(path, render(ranking), kind)
                print_notice(f"Wrote {path}")
            except EverypathError as error:  # the ranking is out already, so no second document
                print_refusal(error)
                status = Status.ERROR
    return status


def _rank(source: Path, flags: dict[str, Any], watch: Watch) -> Ranking:
    if source.suffix != ".json" or source.is_dir():
        return task.locate(_request(source, **flags), watch)
    from everypath.tasks.locate_case import locate_case

    context = click.get_current_context()
    for option in context.command.params:
        origin = context.get_parameter_source(option.name or "")
        if option.name not in _FOR_CASES and origin is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[-1]} does not apply to a saved case.")
    return locate_case(str(source), watch.cancelled)


def _request(
    source: Path,
    is_suite: bool,
    arguments: tuple[str, ...],
    method: str,
    centrality: str | None,
    no_source_diff: bool,
    cflags: str,
    timeout: float | None,
    jobs: str | None,
    **flags: Any,
) -> task.Request:
    is_judged = is_suite or flags["expected"] or flags["references"]
    for is_wrong, problem in (
        (is_suite == bool(flags["tests"]), "Give either --tests FILE or --pytest."),
        (is_suite and flags["expected"], "--expected goes with --tests, not with --pytest."),
        (arguments and not is_suite, "The arguments after -- are for --pytest."),
        (not is_judged, "--tests needs --expected or --reference, to tell which tests fail."),
        (method == Method.DRC and not flags["references"], "--method drc needs a --reference."),
        (centrality and method != Method.DRC, "--centrality goes with --method drc."),
    ):
        if is_wrong:
            raise click.UsageError(problem)
    try:
        words = tuple(shlex.split(cflags))
    except ValueError as error:
        raise click.UsageError(f"--cflags: {error}.") from None
    return task.Request(
        source,
        method=Method(method),
        centrality=Centrality(centrality or Centrality.OUT_DEGREE),
        source_diff=not no_source_diff,
        jobs=_jobs(jobs),
        seconds=timeout,
        cflags=words,
        pytest_arguments=arguments,
        **flags,
    )


def _jobs(text: str | None) -> int | None:
    if text is None or text == "auto":
        return None
    with suppress(ValueError):
        if 1 <= int(text) <= task.MAX_JOBS:
            return int(text)
    raise click.UsageError(f"-j takes auto or a number from 1 to {task.MAX_JOBS}, not {text!r}.")


def _telling(meter: Meter) -> Callable[[str, int, int | None], None]:
    last = 0.0

    def tell(doing: str, done: int, total: int | None) -> None:
        nonlocal last
        if monotonic() - last > _REDRAW_SECONDS:
            last, of = monotonic(), f" of {total:,}" if total else ""
            meter.say(lambda: f"{done:,}{of} tests: {printable(doing)}")

    return tell
