"""The examples do what they say."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

EXPECTED = {
    "test_bank.py": [("assertion", {"amount": 51})],
    "test_bank_fixed.py": ["pass"],
    "test_flaky_sleep.py": [("exception", {}), "pass"],
    "test_leap_year.py": [("assertion", {"days": 1461})],
    "test_philosophers.py": [("deadlock", {}), "pass"],
}


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/test_*.py")))
def test_an_example_gets_its_verdicts(project, name):
    _, results = project.json("explore", project.example(name), "--exhaustive")
    outcomes = [
        next(((f["kind"], f["inputs"]) for f in result["failures"]), result["verdict"])
        for result in results
    ]
    assert outcomes == EXPECTED[name]
