"""The examples do what they and the README say."""

import re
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


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_an_example_gets_its_verdicts(project, name):
    _, results = project.json("explore", project.example(name), "--exhaustive")
    outcomes = [
        next(((f["kind"], f["inputs"]) for f in result["failures"]), result["verdict"])
        for result in results
    ]
    assert outcomes == EXPECTED[name]


def steady(text):
    """Without what varies with the machine and the Python version."""
    text = re.sub(r"\n +[~^]+\n", "\n", text)
    return re.sub(r"\d+ runs, [\d.]+ s|-\w{8}\.json", "", text)


def test_the_manual_shows_the_real_coverage_of_a_search(project):
    project.write("examples/test_bank_fixed.py", (ROOT / "examples/test_bank_fixed.py").read_text())
    printed = project.run("explore", "examples/test_bank_fixed.py", "--cover", "cover.out").stdout
    assert "unreachable" in printed
    assert steady(printed) in steady((ROOT / "docs/cover.md").read_text(encoding="utf-8"))


def test_the_readme_shows_the_real_example_and_its_real_report(project):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    source = (ROOT / "examples/test_bank.py").read_text()
    assert source[source.index("class Account") :] in readme
    project.write("examples/test_bank.py", source)
    assert steady(project.run("explore", "examples/test_bank.py").stdout) in steady(readme)
