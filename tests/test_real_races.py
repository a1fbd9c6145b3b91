"""Bugs that were reported against published packages, found in those releases unchanged.

The `test` extra pins the releases. benchmarks/real_races.py covers many more packages.
"""

import re
from importlib.metadata import version
from pathlib import Path

import pytest

RACES = Path(__file__).parents[1] / "benchmarks" / "races"


@pytest.mark.parametrize("name", ["pyee_once_keyerror", "sqlparse_lexer_singleton"])
def test_a_reported_race_is_found_replayed_and_laid_at_its_package(project, name):
    path = RACES / f"{name}.py"
    header = dict(re.findall(r"^(\w+): (.+)$", path.read_text(encoding="utf-8"), re.MULTILINE))
    package, release = header["buggy"].split("==")
    assert version(package) == release, "install the `test` extra, which pins the buggy release"

    status, [result] = project.json("explore", "--time", "inf", "--max-runs", 1000, path)
    [failure] = result["failures"]
    assert status == 1
    assert failure["kind"] in header["expect"].split()
    assert re.search(header["message"], failure["message"])

    replay = project.run("replay", failure["case"])
    assert replay.returncode == 1
    assert len(replay.stdout.splitlines()) <= 50
    assert f"The race in {package}" in replay.stdout
    assert "1▶" in replay.stdout and "2▶" in replay.stdout
