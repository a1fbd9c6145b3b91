"""Runs programs through everypath and through the oracle, and describes where they differ."""

import json
import subprocess
import sys
from ast import literal_eval
from math import inf
from pathlib import Path

from . import interpreter
from .exploring import STRETCHED
from .rendering import render

SCRIPT = Path(__file__).with_name("exploring.py")


def explore(programs, folder, order="default", slack=inf, sabotage="", most_runs=None):
    """For each program: its outcomes as text, the limits met, and the number of runs."""
    jobs = []
    for program in programs:
        path = folder / f"program_{program.seed}.py"
        path.write_text(getattr(program, "source", "") or render(program), encoding="utf-8")
        job = {"order": order, "slack": slack, "sabotage": sabotage, "most_runs": most_runs}
        jobs.append(job | {"path": str(path)})
    done = subprocess.run(
        [sys.executable, "-P", SCRIPT], input=json.dumps(jobs), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def is_unexpected(limit):
    """The oracle has a loop over a changed dict always raise, which CPython does not promise."""
    return "may also end early" not in limit


def differences(expected, actual):
    """A run that went beyond the slack may have more outcomes, which are never reported."""
    stretched = {each for each in actual if STRETCHED in each[0]}
    covered = actual | {(each[0][:-1], *each[1:]) for each in stretched}
    missed = [f"missed {outcome}" for outcome in expected - covered]
    return missed + [f"invented {outcome}" for outcome in actual - stretched - expected]


def disagreements(programs, folder, order="default", slack=inf, sabotage=""):
    found = []
    answers = explore(programs, folder, order, slack, sabotage)
    for program, answer in zip(programs, answers, strict=True):
        expected = interpreter.outcomes(program, slack)
        actual = set(literal_eval(answer["outcomes"]))
        problems = differences(expected, actual)
        problems += [f"limit: {limit}" for limit in answer["limits"] if is_unexpected(limit)]
        if problems:
            found.append("\n".join([str(program), *sorted(problems)[:3]]))
    return found


def disagreements_with_dpor(programs, folder, order="states", sabotage="", most_runs=400):
    """Those of the search over states. Also returns how many programs could be compared."""
    found = []
    references = explore(programs, folder, slack=0.3, most_runs=most_runs)
    pairs = [pair for pair in zip(programs, references, strict=True) if not pair[1]["limits"]]
    answers = explore(
        [program for program, _ in pairs], folder, order, 0.3, sabotage, 50 * most_runs
    )
    for (program, reference), answer in zip(pairs, answers, strict=True):
        expected, actual = (set(literal_eval(each["outcomes"])) for each in (reference, answer))
        problems = differences(expected, actual)
        problems += [f"limit: {limit}" for limit in answer["limits"]]
        if problems:
            found.append("\n".join([str(program), *sorted(problems)[:3]]))
    return found, len(pairs)
