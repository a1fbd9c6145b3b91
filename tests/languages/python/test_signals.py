"""Signals behave as real ones do, and handlers are tried wherever brute force tries them."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from .brute_force import signals
from .brute_force.comparing import differences, explore

CALLS = Path(__file__).parents[2] / "programs" / "defaults" / "signal_calls.py"


def disagreements(seeds, folder, order):
    programs = list(map(signals.generate, seeds))
    found = []
    for program, answer in zip(programs, explore(programs, folder, order), strict=True):
        actual = set(ast.literal_eval(answer["outcomes"]))
        if problems := differences(signals.outcomes(program), actual) + answer["limits"]:
            found.append("\n".join([str(program), *sorted(problems)[:3]]))
    return found


@pytest.mark.parametrize(("order", "seeds"), [("default", (0, 3, 229)), ("states", (4,))])
def test_the_outcomes_are_those_of_brute_force(order, seeds, tmp_path):
    assert disagreements(seeds, tmp_path, order) == []


def test_what_is_proved_of_the_calls_holds_with_real_signals():
    tests = [each for each in ast.parse(CALLS.read_bytes()).body if hasattr(each, "name")]
    calls = "".join(f"{each.name}()\n" for each in tests if ast.get_docstring(each) == "pass")
    source = f"{CALLS.read_text(encoding='utf-8')}\n{calls}print('done')"
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("done\n", "")
