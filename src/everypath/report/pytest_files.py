"""Generated tests as a pytest file."""

import ast
import keyword
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from everypath.model.errors import EverypathError
from everypath.model.flow.graphs import Program
from everypath.model.flow.paths import PathTest, PathTests
from everypath.report.lines import printable

_HEADING = (
    "# Written by `everypath paths tests`. Each test expects what the function returns today."
)


def pytest_file(program: Program, found: PathTests, destination: str) -> str:
    [graph] = program.graphs.values()
    root, module = _importable(Path(graph.source.path).resolve())
    tests = [test for test in found.tests if test.ends or test.error]
    # pytest would collect a function called test_x, and the others would hide our own imports.
    is_awkward = graph.name.startswith("test") or graph.name in ("pytest", "sys", "Path")
    name = f"call_{graph.name}" if is_awkward else graph.name
    folder = os.path.relpath(root, Path(destination).resolve().parent)
    rows = ["import sys"]
    rows += ["from pathlib import Path", ""]
    rows += ["import pytest", ""] * any(test.error for test in tests)
    rows += [f"sys.path.insert(0, str(Path(__file__).parent / {folder!r}))", ""]
    rows.append(f"from {module} import {graph.name}{f' as {name}' * is_awkward}  # noqa: E402")
    for number, test in enumerate(tests, 1):
        rows += ["", "", *_test(program, test, name, f"test_{graph.name}_{number}")]
    notes = [f"infeasible: {gap.what}" for gap in found.infeasible]
    notes += [f"unknown: {gap.what}" for gap in found.unknown]
    notes += [
        f"left out, since it may never return: {_call(program, test, name)}"
        for test in found.tests
        if not (test.ends or test.error)
    ]
    rows += ["", ""] * bool(notes) + [f"# {printable(note)}" for note in dict.fromkeys(notes)]
    return _headed("\n".join(rows) + "\n")


def may_replace(old: str, new: str) -> bool:
    """Whether `old` is as `pytest_file` made it, or has no line that `new` lacks."""
    return old == _headed(old.split("\n", 2)[-1]) or {*old.splitlines()} <= {*new.splitlines()}


def _headed(body: str) -> str:
    checksum = zlib.crc32(body.encode("utf-8", "backslashreplace"))
    return f"{_HEADING}\n# Once edited, it is not written again. Checksum: {checksum:08x}\n{body}"


def _importable(path: Path) -> tuple[Path, str]:
    """The folder to import it from, and its module's name."""
    root, parts = path.parent, [path.stem] if path.stem != "__init__" else []
    while (root / "__init__.py").exists():
        root, parts = root.parent, [root.name, *parts]
    for part in parts:
        if not part.isidentifier() or keyword.iskeyword(part):
            raise EverypathError(f"a test cannot import {part!r}, which is not a module's name.")
    return root, ".".join(parts)


def _test(program: Program, test: PathTest, function: str, name: str) -> Iterator[str]:
    if test.error:
        yield f"@pytest.mark.xfail(raises={test.error}, reason='no input gets past this')"
    yield f"def {name}():"
    path = " ".join(str(step.node) for step in test.steps[:40]) + " ..." * (len(test.steps) > 40)
    yield from (f"    # {printable(note)}" for note in test.covers or [f"nodes {path}"])
    call = _call(program, test, function)
    if test.error or test.result is ...:
        yield f"    {call}"
    else:
        yield f"    assert {call} {'is' if test.result is None else '=='} {test.result!r}"


def _call(program: Program, test: PathTest, function: str) -> str:
    values = [(name, ast.Constant(test.inputs[name])) for name in program.parameters]
    keywords = [ast.keyword(name, value) for name, value in values[program.positional :]]
    arguments: list[ast.expr] = [value for _, value in values[: program.positional]]
    return ast.unparse(ast.Call(ast.Name(function), arguments, keywords))
