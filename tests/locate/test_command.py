import os
import select
import signal
import subprocess
import sys
import time
import tracemalloc
from html.parser import HTMLParser
from pathlib import Path

import pytest

from everypath.locate.listings import read_tests
from everypath.model.locate.recordings import Watch
from everypath.tasks.locate import Request, opened

ECHO = 'function same(n) { return n == 2 ? "<b>" : n } # <script>\nBEGIN { print same(ARGV[1]) }'


@pytest.fixture
def echo(project, installed):
    project.write("echo.awk", ECHO)
    return "echo.awk", "--awk", installed("mawk")


def test_a_tests_file_is_read_as_a_shell_would_but_nothing_is_expanded(project):
    project.write("in put", "")
    lines = b"a 'b c' \"d\\\"\"<'in put'\n\n# no test\n'<' $(id) ; * '' e\\ f # why\n\xff\n"
    for data in (
        lines,
        b"\xef\xbb\xbf" + lines.replace(b"\n", b"\r\n"),
        lines.replace(b"\n", b"\r"),
    ):
        Path("tests.txt").write_bytes(data)
        assert [(t.name, t.arguments, t.stdin) for t in read_tests(Path("tests.txt"), None)] == [
            ("1", ("a", "b c", 'd"'), "./in put"),
            ("4", ("<", "$(id)", ";", "*", "", "e f"), os.devnull),
            ("5", (os.fsdecode(b"\xff"),), os.devnull),
        ]


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("1 < gone.txt", "tests.txt:2:5: the input file ./gone.txt is missing"),
        ("1 'open", "tests.txt:2:3: this quote or backslash is never closed"),
        ("1 <", "a test takes one `< FILE` at most"),
        ("1\n1", "tests.txt:3:1: its expected output, out/3.out, is missing"),
        ("1", "No test fails, so there is no fault to locate: all 2 tests pass"),
    ],
)
def test_bad_tests_are_refused_with_their_place(locate, echo, expect, line, told):
    answer = locate(*echo, *expect(("1", "1\n"), (line, "1\n")))
    assert answer.status == 2 and told in answer.text


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("echo.awk", "either --tests FILE or --pytest"),
        ("echo.awk --tests t", "needs --expected or --reference"),
        ("echo.awk --pytest --method drc", "needs a --reference"),
        ("echo.awk --pytest", "--pytest is for Python"),
        ("echo.awk --pytest -j 0", "-j takes auto or a number"),
        ("echo.awk --pytest --dot echo.awk", "is not a graph"),
        ("gone.c --tests t --expected .", "gone.c: there is no such file"),
        ("echo.awk --tests t --expected .", "t cannot be read"),
        ("echo.awk --tests t --reference gone", "--reference gone: there is no such file"),
        ("case.json --method drc", "--method does not apply to a saved case"),
    ],
)
def test_wrong_usage_is_named(locate, echo, arguments, told):
    answer = locate(*arguments.split())
    assert answer.status == 2 and told in answer.text


def test_expected_files_saved_with_crlf_give_the_same_verdicts(locate, echo, expect):
    answer = locate(*echo, *expect(("1", "\ufeff1\r\n"), ("2", "2\r\n")))
    assert answer["tests"] == {"passed": 1, "failed": 1} and "CRLF" in answer.limits


def test_no_test_is_judged_on_a_full_disk(echo, expect, monkeypatch):
    expect(("1", "1\n"))
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result([512, 512, 9, *[0] * 7]))
    request = Request(Path("echo.awk"), Path("tests.txt"), Path("out"), awk=echo[-1])
    with opened(request, Watch()) as (subject,), pytest.raises(OSError, match="No space left"):
        list(subject.survey())


def test_a_flaky_test_is_left_out(project, locate, expect, installed, tmp_path):
    source = """
        function first(file) { if ((getline seen < file) > 0) return 0; print 1 > file; return 1 }
        BEGIN { print ARGV[1] == "steady" ? 1 : first(ARGV[1]) }
    """
    project.write("a.awk", source)
    tests = expect((f"'{tmp_path / 'seen'}'", "0\n"), ("steady", "0\n"))
    answer = locate("a.awk", *tests, "--awk", installed("mawk"), "--outside")
    assert answer["failing"] == ["2"] and "test 1 failed, then passed" in answer.limits


def test_a_long_trace_is_cut_if_it_fails_and_costs_no_memory_if_it_passes(
    project, locate, expect, installed
):
    installed("cc")
    source = """
        #include <stdio.h>
        #include <stdlib.h>
        int main(int n, char **v) { long i = atol(v[1]); while (i) i--; puts("done"); }
    """
    project.write("a.c", source)
    peaks = []
    for rounds in ("10", "20000000"):
        expect((rounds, "done\n"))
        with opened(Request(Path("a.c"), Path("tests.txt"), Path("out")), Watch()) as (subject,):
            tracemalloc.start()
            assert [attempt.passed for attempt in subject.survey()] == [True]
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < peaks[0] + 50_000
    assert "only the first 300,000 events" in locate("a.c", *expect(("200000", "no\n"))).limits


def test_the_page_and_the_graph_hold_the_ranking_and_keep_text_as_text(
    project, locate, echo, expect
):
    project.write("old.awk", ECHO.replace("== 2", "== 9"))
    flags = (*echo, *expect(("1", "1\n"), ("2", "2\n")), "--reference", "old.awk")
    assert locate(*flags, "--html", "a.html", "--dot", "a.dot").names[0] == "same"
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(Path("a.html").read_text())
    assert [tag for tag, _ in tags].count("script") == 1
    assert 'same(2) = "<b>"' in [text.strip() for text in texts]
    anchors = {attributes["id"] for _, attributes in tags if "id" in attributes}
    assert {attributes["href"][1:] for tag, attributes in tags if tag == "a"} <= anchors
    assert any(attributes.get("class") == "node heat-5" for _, attributes in tags)
    assert 'f1 -> f0 [label="1"]' in Path("a.dot").read_text()


def test_a_saved_case_is_ranked(project, locate):
    _, (result,) = project.json("explore", project.example("test_bank.py"))
    answer = locate(result["failures"][0]["case"], "--html", "a.html", as_json=False)
    assert " 1. Account.withdraw" in answer.text and "runs failed" in answer.text
    assert "Account.withdraw" in Path("a.html").read_text()


def test_ctrl_c_leaves_no_process_and_no_file(project, expect, tmp_path):
    source = "import os, time\nopen('pid', 'w').write(f'{os.getpid()}\\n')\ntime.sleep(600)"
    project.write("main.py", source)
    (scratch := tmp_path / "scratch").mkdir()
    flags = (*expect(("a", "")), "--timeout", 600, "--outside")
    with project.start("locate", "main.py", *flags, env={"TMPDIR": str(scratch)}) as process:
        while not (Path("pid").exists() and Path("pid").read_text().endswith("\n")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not list(scratch.iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


SLOW_TO_NOTE = """
import runpy, time
from everypath.system.scratch import GroupNote

GroupNote.write = lambda self, group: time.sleep(90)
runpy.run_module("everypath", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_sigkill_before_a_test_is_noted_leaves_no_process(project, expect):
    project.write("main.py", "import time\nheld = open('alive', 'w')\ntime.sleep(30)")
    os.mkfifo("alive")
    flags = (*expect(("a", "")), "--timeout", "600", "--outside")
    with (
        subprocess.Popen([sys.executable, "-c", SLOW_TO_NOTE, "locate", "main.py", *flags]) as ours,
        open("alive") as alive,
    ):
        ours.kill()
        assert select.select([alive], [], [], 20)[0], "the test's process holds the pipe open"


@pytest.mark.parametrize("is_suite", [False, True])
def test_sigkill_leaves_no_process_and_no_file(project, expect, tmp_path, is_suite):
    project.write("main.py", "import time\nheld = open('alive', 'w')\ntime.sleep(90)")
    project.write("test_main.py", "import main")
    os.mkfifo("alive")
    (scratch := tmp_path / "scratch é").mkdir()
    flags = ("--pytest",) if is_suite else (*expect(("a", "")), "--outside")
    environment = {"TMPDIR": str(scratch), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with (
        project.start("locate", "main.py", *flags, "--timeout", 600, env=environment) as process,
        open("alive") as alive,
    ):
        process.kill()
        assert select.select([alive], [], [], 60)[0], "the test's process holds the pipe open"
    deadline = time.monotonic() + 60
    while list(scratch.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
