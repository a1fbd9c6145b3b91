"""Each program gets the verdict that its first line gives, or that a comment gives each method."""

import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parents[2] / "programs" / "java"
METHOD = re.compile(
    r"^    // ((?:pass|fail|incomplete).*)\n(?:    //.*\n)*    (?:\w+ )*void (\w+)\(", re.M
)


def cases(path):
    text = path.read_text(encoding="utf-8")
    return METHOD.findall(text) or [(text.partition("\n")[0].removeprefix("// "), "")]


def outcome(result):
    """As in "fail deadlock: ...", "incomplete steps: ..." or "pass in 6 runs"."""
    if problems := result.failures or result.limits:
        return f"{result.verdict} {problems[0].kind}: {problems[0].message}"
    return f"{result.verdict} in {result.runs} runs"


@pytest.mark.parametrize(
    ("path", "method", "wanted"),
    [
        pytest.param(path, method, wanted, id=f"{path.stem}.{method or 'main'}")
        for path in sorted(PROGRAMS.rglob("*.java"))
        for wanted, method in cases(path)
    ],
)
def test_a_program_gets_its_verdict(java, path, method, wanted):
    verdict, _, words = wanted.partition(": ")
    found = outcome(java.explore(path, method))
    assert found.startswith(verdict)
    assert words in found
