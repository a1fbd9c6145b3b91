import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from everypath.languages.python.locating.digests import digest

PROGRAMS = Path(__file__).parents[1] / "programs/traced"


def test_probes_change_nothing_that_a_program_prints(project, trace):
    shutil.copy(PROGRAMS / "forms.py", project.path)
    command = [sys.executable, "forms.py", "a b"]
    plain = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    events, _ = trace("forms.py", plain, "'a b'")
    assert events[0] == "bump(" and events.count("Touchy.hide(") == 1  # the other thread's first
    assert sum(event.endswith("(") for event in events) == events.count(")")


def test_finalizers_still_run_at_exit(project, trace):
    source = """
        class Log:
            def __del__(self):
                print("closed" if self else "")
        def lines():
            try:
                yield
            finally:
                print(__builtins__.len("ab"))
        log, open_one = Log(), lines()
        next(open_one)
    """
    project.write("main.py", source)
    plain = subprocess.run([sys.executable, "main.py"], capture_output=True, text=True).stdout
    assert sorted(plain.split()) == ["2", "closed"]
    trace("main.py", plain)


def test_generators_and_exceptions_leave_and_come_back(project, trace):
    source = """
        def pairs(word):
            yield [word]
            raise KeyError(word)
        try:
            for pair in pairs("a"):
                print(pair)
        except KeyError:
            pass
    """
    project.write("main.py", source)
    assert trace("main.py", "['a']\n")[0] == [
        *("<module>(", "L1", "L5", "pairs(", "word='a'", "L2", "what it yields=['a']", ")"),
        *("L5", "pair=['a']", "L6", "prints \"['a']\\n\""),
        *("pairs(", "L3", "what it raises=KeyError('a')", ")", "L8", ")"),
    ]


def test_a_value_is_told_without_addresses_and_within_a_budget():
    class Node:
        def __init__(self):
            self.next, self.tags = self, {"b", "a"}

    assert digest(Node(), 24) == digest(Node(), 24)
    assert digest(list(range(10**5)), 3) == "[…99998 more, 99998, 99999]"
    assert digest("x" * 999 + "a", 3) != digest("x" * 999 + "b", 3)
    assert digest(10**5000, 3) == "?" and digest(float("nan"), 3) == "nan"


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("{}[n]", "ends on line 4: KeyError: 2"),
        ("os._exit(0)", "no passing test"),
        ("while n: n += 1", "never gets past line 4"),
    ],
)
def test_a_trace_outlives_any_ending(project, locate, expect, fault, told):
    project.write("app/main.py", "import sys, keyword\nkeyword.check(len(sys.argv) - 1)\nprint(1)")
    project.write("app/keyword.py", f"import os\ndef check(n):\n  if n > 1:\n    {fault}")
    seconds = 1.5 if "never" in told else 60
    answer = locate("app", *expect(("a", "1\n"), ("a b", "1\n")), "--timeout", seconds)
    assert answer["tests"] == {"passed": 1, "failed": 1}
    assert answer.names[0] == "check" and told in answer.reasons
    assert not list(project.path.rglob("__pycache__"))


def test_a_syntax_error_shows_pythons_message(project, locate, expect):
    project.write("main.py", "x = 1\nif x\n")
    answer = locate("main.py", *expect(("a", "")))
    assert answer.status == 2 and "line 2" in answer.text and "SyntaxError" in answer.text
