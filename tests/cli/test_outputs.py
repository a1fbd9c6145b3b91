"""No flag that names an output replaces a file that is not an earlier output of its kind."""

from pathlib import Path

import pytest
from click import UsageError
from click.testing import CliRunner

from everypath.cli.main import everypath
from everypath.system.atomic_write import write_file

LOCATE = "locate p.awk --tests tests.txt --expected ."
COMMANDS = [
    "explore p.pet --html",
    "explore p.pet --cover",
    "explore p.pet --checkpoint",
    f"{LOCATE} --html",
    f"{LOCATE} --dot",
    "cover run --profile {} -- true",
    "cover awk -coverprofile {} -f p.awk",
    *(f"cover report c.out --format {f} -o" for f in ("text", "html", "lcov", "cobertura", "json")),
    "paths tests f.py::f --pytest",
]


@pytest.fixture
def run(project, installed):
    installed("awk")
    project.write("p.pet", "begin x := 1 end")
    project.write("p.awk", "BEGIN { x = 1 }")
    project.write("f.py", "def f(a):\n    return a")
    project.write("tests.txt", "< /dev/null")
    project.write("1.out", "more")
    project.write("c.out", f"mode: set\n{project.path}/p.awk:1.9,1.14 1 1\n")

    def run(command, file):
        words = (command.format(file) if "{}" in command else f"{command} {file}").split()
        done = CliRunner().invoke(everypath, words, standalone_mode=False)
        is_refused = isinstance(done.exception, UsageError)
        return 2 if is_refused else done.exception or done.return_value

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_only_an_earlier_output_is_replaced(run, command):
    for name, text in ("index.html", "<!doctype html><title>Mine</title>"), ("a.dot", "digraph {}"):
        Path(name).write_text(text)
        assert run(command, name) == 2
        assert Path(name).read_text() == text
    Path("new").touch()
    assert [run(command, "new"), run(command, "new")] == [0, 0]
    assert Path("new").read_text()


def test_one_output_does_not_replace_another(run):
    assert run("explore p.pet --checkpoint both --html", "both") == 2
    assert "everypath checkpoint" in Path("both").read_text()


def test_generated_tests_that_were_edited_are_kept(run):
    run(COMMANDS[-1], "test_f.py")
    edited = Path("test_f.py").read_text() + "def test_mine(): ...\n"
    Path("test_f.py").write_text(edited)
    assert run(COMMANDS[-1], "test_f.py") == 2
    assert Path("test_f.py").read_text() == edited


def test_generated_tests_are_replaced_if_no_line_is_lost(run):
    run(COMMANDS[-1], "test_f.py")
    whole = Path("test_f.py").read_text()
    Path("test_f.py").write_text("".join(whole.splitlines(keepends=True)[:-1]))
    assert run(COMMANDS[-1], "test_f.py") == 0
    assert Path("test_f.py").read_text() == whole


@pytest.mark.parametrize(
    "command", ["explore p.pet --cover", "cover run --append --profile {} true"]
)
def test_a_profile_is_not_read_back_from_a_stream(run, command):
    with open("log", "w") as stream:
        print("earlier output", file=stream, flush=True)
        assert run(command, f"/dev/fd/{stream.fileno()}") == 0
    assert Path("log").read_text().startswith("earlier output\nmode: set\n")


def test_a_private_file_stays_private(tmp_path):
    (file := tmp_path / "report").touch(0o600)
    write_file(file, b"new")
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("mode", "kept"), [("a", "old\n"), ("w", "")])
def test_a_file_that_a_stream_leads_to_loses_nothing(tmp_path, mode, kept):
    (log := tmp_path / "log").write_text("old\n")
    with log.open(mode) as stream:
        write_file(f"/dev/fd/{stream.fileno()}", b"report\n")
        stream.write("more\n")
    assert log.read_text() == f"{kept}report\nmore\n"
