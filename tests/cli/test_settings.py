"""`[tool.everypath]`, which every command reads."""

import click
import pytest

from everypath.cli.main import everypath
from everypath.system.config import KEYS


def flags_of(command, context):
    if isinstance(command, click.Group):
        inner = (command.get_command(context, name) for name in command.list_commands(context))
        return {flag for each in inner for flag in flags_of(each, context)}
    return {name[2:].replace("-", "_") for option in command.params for name in option.opts}


def test_each_key_is_a_flag():
    assert KEYS - flags_of(everypath, click.Context(everypath)) == {"total", "vary_random"}


def test_the_nearest_table_gives_defaults_and_a_flag_wins(project):
    table = "[tool.everypath]\r\nmax-runs = 1\r\nexhaustive = true\r\npythonpath = ['lib']\r\n"
    (project.path / "pyproject.toml").write_text("\ufeff" + table + "fail_under = 90\r\n")
    project.write("lib/library.py", "LIMIT = 7")
    project.write("deep/t.py", "from library import LIMIT\ndef test_n(n: int): assert n != LIMIT")
    deep = project.path / "deep"
    status, [result] = project.json("explore", "t.py", cwd=deep)
    assert (status, result["runs"]) == (3, 1)
    assert project.json("explore", "t.py", "--max-runs", 5, "--cover", "c.out", cwd=deep)[0] == 1

    project.write("half.out", "mode: set\na.awk:1.1,1.2 1 1\na.awk:2.1,2.2 1 0\n")
    assert project.run("cover", "report", "half.out").returncode == 1
    assert project.run("cover", "report", "half.out", "--fail-under", 50).returncode == 0


def test_cover_awk_runs_the_awk_that_the_table_names(project, installed):
    project.write("pyproject.toml", f"[tool.everypath]\nawk = '{installed('original-awk')}'")
    program = 'BEGIN { print ("version" in PROCINFO) }'
    assert project.run("cover", "awk", program).stdout == "0\n"
    assert project.run("cover", "awk", "--awk", installed("gawk"), program).stdout == "1\n"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("time = -1", "pyproject.toml: time in [tool.everypath] must be a number of seconds"),
        ("max-runs = 'many'", "max-runs in [tool.everypath]: 'many' is not a valid integer"),
        ("seed = [1, 2]", "seed in [tool.everypath]: it takes one value"),
        ("max-run = 3", "has no key 'max-run'. Did you mean 'max-runs'?"),
        ('html = "a\\u0000"', "html in [tool.everypath] holds what no flag can take"),
        ("threads = 10_001", "threads in [tool.everypath] must be at most 10,000"),
        ("time = ", "pyproject.toml: Invalid value (at"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(project, table, message):
    project.write("pyproject.toml", f"[tool.everypath]\n{table}")
    status, [result] = project.json("explore", "t.py")
    assert status == 2
    assert message in result["message"]
