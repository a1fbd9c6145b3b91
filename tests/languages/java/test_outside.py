"""A run stops before it changes a real file, reaches a peer or starts a process."""

import os
import socket
from contextlib import closing
from pathlib import Path

import pytest

from everypath.languages.java.executor import JavaExecutor
from everypath.model.limits import LimitKind
from everypath.model.options import Options
from everypath.search.engine import search

PROGRAM = Path(__file__).with_name("Outside.java")


@pytest.fixture
def peer():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture
def explore(project, java, peer, tmp_path, monkeypatch):
    """In a JVM of its own, since a stop ends it. No temporary file may be left."""
    project.write("data.txt", "kept")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-Djava.io.tmpdir={temporary}")

    def explore(what="", method="", **flags):
        options = Options(time=60, **flags)
        program = java.program(PROGRAM, method, (what, str(peer.getsockname()[1])))
        with closing(JavaExecutor(program, options, java.probe)) as executor:
            result = search(executor, options, what)
        assert not os.listdir(temporary)
        return result

    return explore


def files():
    return {path.name: (path.read_text(), path.stat().st_ctime_ns) for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("what", "words"),
    [
        ("append", "changes data.txt (at Outside.java:27)"),
        *((what, "changes data.txt") for what in ("formatter", "reflection", "initialiser")),
        *((what, "changes data.txt") for what in ("random", "move", "link")),
        *((what, "/data.txt") for what in ("times", "at")),
        ("symlink", "/l (at"),
        ("handler", "changes app.log.lck"),
        ("folder", "/a (at"),
        ("process", "uses another process"),
        *((what, "uses the network") for what in ("url", "datagram", "client")),
        ("native", "uses native code"),
    ],
)
def test_a_run_stops_first_and_no_catch_sees_it(explore, peer, what, words):
    before = files()
    result = explore(what)
    [stop] = [limit for limit in result.limits if "--outside" in limit.message]
    assert (result.verdict, stop.kind) == ("incomplete", LimitKind.OUTSIDE)
    assert words in stop.message
    assert files() == before
    with pytest.raises(BlockingIOError):
        peer.accept()


def test_reading_and_temporary_files_go_on(explore):
    before = files()
    result = explore("harmless")
    assert (result.runs, result.failures) == (1, ())
    assert not any("--outside" in limit.message for limit in result.limits)
    assert files() == before


def test_what_was_in_the_temporary_folder_before_is_real(project, java, monkeypatch):
    project.write("data.txt", "kept")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-Djava.io.tmpdir={project.path}")
    program, options = java.program(PROGRAM, "", ("reflection", "0")), Options(time=60)
    with closing(JavaExecutor(program, options, java.probe)) as executor:
        assert "changes data.txt" in search(executor, options, "").limits[-1].message
    assert Path("data.txt").read_text() == "kept"


def test_outside_lets_it_go_on_with_a_limit(explore):
    result = explore("formatter", outside=True)
    assert result.limits[-1].message == "the program changes real files (at Outside.java:28)"
    assert Path("data.txt").read_text() == ""


def test_a_stop_hides_no_earlier_failure(explore):
    [failure] = explore(method="failThenWrite", keep_going=True).failures
    assert failure.message == "IllegalStateException: first"
    assert Path("data.txt").exists()
