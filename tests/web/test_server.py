"""What the server admits, and how it starts and stops."""

import asyncio
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from click.testing import CliRunner

from everypath.cli.ui import ui
from everypath.model.errors import EverypathError

COUNTING = "process up begin while true do x := x + 1 end"
ENDLESS = [("do", "set max=999999999"), ("do", "set states=999999999"), ("command", "step F x < 0")]


@pytest.fixture(scope="module")
def server(serving, examples):
    with serving(examples / "pet", "mutex0.pet", "mutex1.pet") as started:
        yield started


def send(server, path="/", fields=None, token=None, **headers):
    address = urlsplit(server.address)
    connection = http.client.HTTPConnection(address.netloc, timeout=60)
    query = address.query if token is None else urlencode({"token": token} if token else {})
    body = fields if fields is None or isinstance(fields, str) else urlencode(fields)
    connection.request("GET" if body is None else "POST", f"{path}?{query}", body, headers)
    return connection


def ask(server, *arguments, **keywords):
    connection = send(server, *arguments, **keywords)
    response = connection.getresponse()
    found = response.status, response.read().decode()
    connection.close()
    return found


def workers(server):
    if sys.platform != "linux":
        pytest.skip("it reads /proc")
    tasks = Path(f"/proc/{server.pid}/task").iterdir()
    return {int(pid) for task in tasks for pid in (task / "children").read_text().split()}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(("path", "fields"), [("/", None), ("/program", {})])
def test_only_a_request_with_the_token_from_its_own_page_is_answered(server, path, fields):
    own = urlsplit(server.address).netloc
    assert own.startswith("127.0.0.1:")
    assert ask(server, path, fields, Origin=f"http://{own}")[0] == 200
    assert ask(server, path, fields, Host="localhost:9", Origin="http://localhost:9")[0] == 200
    for wrong in (
        {"token": ""},
        {"token": "é"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Host": "example.test", "Origin": "http://example.test"},
        {"Host": "localhost.example.test"},
    ):
        status, text = ask(server, path, fields, **wrong)
        assert (status, text.startswith("Refused: "), "mutex" in text) == (403, True, False), wrong


def test_no_file_is_served_or_read_by_name(server):
    for path in ("/mutex0.pet", "/static/base.css", "/../test_bank.py"):
        assert ask(server, path)[0] in (404, 405)
    _, text = ask(server, "/program", {"file:peterson.pet": "begin end"})
    assert json.loads(text)["sources"][-1]["text"] == "begin end"


def test_a_malformed_question_gets_a_message(server):
    _, text = ask(server, "/path", {"edit": "move", "from": "x"})
    assert json.loads(text) == {"error": "from is a whole number, of up to 9 digits."}
    _, text = ask(server, "/program", {"file:a.pet": " " * 1_000_001})
    assert json.loads(text) == {"error": "a.pet is over the limit of 1,000,000 bytes."}
    assert ask(server, "/other", {})[0] == 404
    assert ask(server, "/path", '{"path":1}')[0] == 400
    assert ask(server, "/path", "", **{"Content-Length": "16000001"})[0] == 413


def test_a_worker_whose_server_is_killed_in_mid_answer_ends_quietly(serving, project):
    project.write("up.pet", COUNTING)
    code = "from everypath.web.answering import main; main()"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code, '[["up.pet"], []]'], **pipes) as worker:
        worker.stdout.close()
        worker.stdin.write(b"path \n")
        worker.stdin.flush()
        assert (worker.stderr.read(), worker.wait()) == (b"", 0)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_search_outlives_its_request_or_the_server(serving, project, ending):
    project.write("up.pet", COUNTING)
    with serving(project.path, "up.pet") as server:
        [main] = workers(server)
        if ending is signal.SIGINT:
            dropped = send(server, "/stack", ENDLESS)
            [searcher] = eventually(lambda: workers(server) - {main})
            assert json.loads(ask(server, "/path", {"path": "up:0"})[1])["condition"] == "true"
            dropped.close()
            eventually(lambda: not is_running(searcher))
        waiting = send(server, "/stack", ENDLESS)
        [searcher] = eventually(lambda: workers(server) - {main})
        os.kill(server.pid, ending)
        assert server.wait(30) == (130 if ending is signal.SIGINT else -ending)
        eventually(lambda: not (is_running(searcher) or is_running(main)))
        waiting.close()


def test_a_source_with_an_error_is_refused_before_anything_is_served(serving, project):
    project.write("bad.pet", "begin x := end")
    done = project.run("ui", "bad.pet")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Error: bad.pet:1:12: expected an expression")


def test_a_port_in_use_is_named(serving):
    from everypath.web.server import serve

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(EverypathError, match=f"port {port} cannot be used: address already"):
            asyncio.run(serve(["any.pet"], (), port, print))


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    done = CliRunner().invoke(ui, ["any.pet"], standalone_mode=False)
    assert done.return_value == 2
    assert "Install the extra everypath[ui]" in done.output
