"""Renders two jobs on one object as Python source, which both sides of the comparison run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

from pairs import prelude

PRELUDE = Path(prelude.__file__).read_text(encoding="utf-8")


@dataclass(frozen=True, slots=True)
class Operation:
    name: str  # the same whatever its arguments
    statement: str  # leaves its result in `r`
    private: tuple[tuple[str, str], ...] = ()  # the arguments that are made before the job starts
    changes: bool = False


Job = tuple[Operation, ...]


def render(setup: str, final: str, first: Job, second: Job, *, pauses: bool = False) -> str:
    """A function `pair`, which makes the object and returns both jobs and their outcome's reader.

    With `pauses` a job is a generator that stops between its operations.
    """
    lines = [setup, "results = [None, None]"]
    for index, (name, job) in enumerate({"first": first, "second": second}.items()):
        parameters = {"x": "x"}
        body = []
        for number, operation in enumerate(job):
            suffix = str(number + 1)
            parameters |= {key.replace("#", suffix): text for key, text in operation.private}
            statement = operation.statement.replace("#", suffix)
            body += ["r = None", "try:", indent(statement, "    ")]
            body += ["except Exception as error:", "    r = type(error)"]
            if number + 1 < len(job):
                body += ["earlier = r", *["yield"] * pauses]
        body += [f"results[{index}] = {'earlier, r' if len(job) > 1 else 'r'}" if job else "pass"]
        body += ["yield"] * pauses
        lines += [f"def {name}({', '.join(map('='.join, parameters.items()))}):"]
        lines += [indent("\n".join(body), "    ")]
    lines += [f"return first, second, lambda: describe(results, lambda: {final})"]
    return "def pair():\n" + indent("\n".join(lines), "    ") + "\n"


def load(source: str) -> Callable[[], Any]:
    made: dict[str, Any] = {}
    exec(source, vars(prelude), made)
    return made["pair"]


def serial_outcomes(setup: str, final: str, first: Job, second: Job) -> set[str]:
    """The outcome of each order of the jobs' operations, were every operation one step."""
    pair = load(render(setup, final, first, second, pauses=True))
    outcomes = set()
    for order in orders(len(first), len(second)):
        *functions, outcome = pair()
        jobs = [function() for function in functions]
        for index in order:
            next(jobs[index])
        outcomes.add(outcome())
    return outcomes


def orders(firsts: int, seconds: int) -> list[tuple[int, ...]]:
    if not firsts or not seconds:
        return [(0,) * firsts + (1,) * seconds]
    early = [(0, *order) for order in orders(firsts - 1, seconds)]
    return early + [(1, *order) for order in orders(firsts, seconds - 1)]
