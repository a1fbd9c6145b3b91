"""`everypath paths`. Each command imports its libraries itself, so that no other pays for them."""

from pathlib import Path

import click

from everypath.cli import completion, output
from everypath.cli.arguments import file_flag, files_argument
from everypath.cli.refusals import chosen_format, json_flag, print_document, print_notice, refusing
from everypath.cli.status import Status
from everypath.model.errors import EverypathError
from everypath.system.atomic_write import is_stream, write_file

_files = files_argument("files", "FILE...")
_path = click.option(
    "--path", "text", required=True, metavar="PATH", help='Steps, as in "p:0 q:0 <p: 2>".'
)


@click.group()
def paths() -> None:
    """Ask about the paths of a PET program or a Python function.

    FILE... is .pet files, which together are one program, or one file.py::function.

    \b
    Examples:
      everypath paths graph mutex0.pet mutex1.pet
      everypath paths condition mutex0.pet --path "mutex0:5 mutex0:2 mutex0:3"
      everypath paths tests arithmetic.py::days_in --pytest test_days_in.py
      everypath paths prove divide.pet
    """


@paths.command()
@_files
@click.option(
    "--format", "form", type=click.Choice(["text", "dot", "svg", "json"]), help="[default: text]"
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@refusing
def graph(files: tuple[str, ...], form: str | None, as_json: bool) -> Status:
    """Show each process's flow graph, with the numbers of its nodes.

    \b
    Examples:
      everypath paths graph mutex0.pet mutex1.pet
      everypath paths graph arithmetic.py::days_in --format dot
    """
    from everypath.report import graphs
    from everypath.tasks.paths import open_program

    form = chosen_format(form, as_json) or "text"
    program = open_program(files)
    if form == "json":
        print_document(graphs.graph_document(program))
    elif form == "text":
        output.print_lines(graphs.graph_lines(program, output.width()))
    else:
        click.echo((graphs.to_dot if form == "dot" else graphs.to_svg)(program).encode())
    return Status.OK


@paths.command()
@_files
@_path
@json_flag
@refusing
def condition(files: tuple[str, ...], text: str, as_json: bool) -> Status:
    """Say for which start values a path runs.

    \b
    Examples:
      everypath paths condition mutex0.pet --path "mutex0:5 mutex0:2 mutex0:3"
    """
    from everypath.report.path_documents import condition_document
    from everypath.report.paths import condition_lines
    from everypath.tasks import paths as task

    path = task.Path.parse(task.open_program(files), text)
    found = task.condition(path, patient=True)
    if as_json:
        print_document(condition_document(path.program, found))
    else:
        output.print_lines(condition_lines(path.program, path.steps, found, output.width()))
    return Status.OK


@paths.command()
@_files
@_path
@click.option(
    "--limit",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="List the nearest N of each kind.  [default: 500; fewer for a path of over 100 steps]",
)
@json_flag
@refusing
def neighbours(files: tuple[str, ...], text: str, limit: int | None, as_json: bool) -> Status:
    """List the paths that turn off a path, and its other interleavings.

    \b
    Examples:
      everypath paths neighbours mutex0.pet mutex1.pet --path "mutex0:2 mutex1:2"
    """
    from everypath.report.path_documents import neighbours_document
    from everypath.report.paths import neighbour_lines
    from everypath.tasks import paths as task

    path = task.Path.parse(task.open_program(files), text)
    found = task.neighbours(path, limit)
    if as_json:
        print_document(neighbours_document(path.program, found))
    else:
        output.print_lines(neighbour_lines(path.program, found, output.width()))
    return Status.OK


@paths.command()
@_files
@click.option(
    "--criterion",
    type=click.Choice(["branch", "condition", "path"]),
    default="branch",
    show_default=True,
    help="What the tests are to cover.",
)
@click.option(
    "--bound",
    type=click.IntRange(0),
    default=2,
    show_default=True,
    metavar="N",
    help="For path coverage: how often a loop goes round where it could have ended.",
)
@file_flag("--pytest", "file", help="Write a Python function's tests here.")
@json_flag
@refusing
def tests(
    files: tuple[str, ...], criterion: str, bound: int, file: str | None, as_json: bool
) -> Status:
    """Find inputs that cover a program, and name what none can.

    \b
    Examples:
      everypath paths tests triangle.pet --criterion condition
      everypath paths tests arithmetic.py::days_in --pytest test_days_in.py
    """
    from everypath.model.flow.paths import Criterion
    from everypath.report.path_documents import tests_document
    from everypath.report.paths import test_lines
    from everypath.report.pytest_files import pytest_file
    from everypath.tasks import paths as task

    program = task.open_program(files)
    if file is not None and program.language != "python":
        raise EverypathError("--pytest needs a Python function, as file.py::function.")
    found = task.tests(program, Criterion(criterion), bound)
    if file is not None:
        _write(Path(file), pytest_file(program, found, file))
        print_notice(f"Wrote {file}")
    if as_json:
        print_document(tests_document(found))
    else:
        output.print_lines(test_lines(program, found, output.width()))
    return Status.OK


@paths.command()
@click.argument("file", shell_complete=completion.files)
@json_flag
@refusing
def prove(file: str, as_json: bool) -> Status:
    """Prove a process partially correct, from its annotations.

    \b
    Examples:
      everypath paths prove divide.pet

    \b
    Exit status:
      0  proved
      1  refuted
      2  wrong usage, or a loop with no invariant
      3  the solver could not decide an obligation
    """
    from everypath.report.path_documents import proof_document
    from everypath.report.paths import proof_lines
    from everypath.tasks import paths as task

    program = task.open_program([file])
    proof = task.prove(program)
    if as_json:
        print_document(proof_document(proof))
    else:
        output.print_lines(proof_lines(program, proof, output.width()))
    statuses = {"proved": Status.OK, "refuted": Status.FAILURE, "unknown": Status.INCOMPLETE}
    return statuses[proof.verdict]


def _write(file: Path, text: str) -> None:
    from everypath.report.pytest_files import may_replace

    try:
        old = "" if is_stream(file) or not file.exists() else file.read_text("utf-8", "replace")
        if not may_replace(old, text):
            raise EverypathError(
                f"{file} exists, and everypath did not write it as it is now. "
                "Name another file, or delete it."
            )
        write_file(file, text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise EverypathError(f"{file} cannot be written: {error.strerror}.") from None
