"""A pytest plugin that writes a line of JSON for each test: what it starts, and how it ends.

In a plain session it stops a test before that starts a process or reaches beyond loopback.
"""

import _posixsubprocess
import ipaddress
import json
import os
import sys

import pytest

PROCESS_EVENTS = {"os.fork", "os.forkpty", "os.posix_spawn", "os.system", "subprocess.Popen"}
THREAD_EVENTS = {"_thread.start_new_thread", "_thread.start_joinable_thread"}
LOOK_UPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
PEERS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
test = None


def pytest_addoption(parser):
    parser.addoption("--survey", help="the file to write")
    parser.addoption("--survey-only", help="a JSON list of the tests to run")


def pytest_collection_finish(session):
    if not session.config.getoption("everypath"):
        sys.addaudithook(audit)
        _posixsubprocess.fork_exec = lambda *_: leave_out("starts a process")


def pytest_collection_modifyitems(config, items):
    if path := config.getoption("survey_only"):
        with open(path) as file:
            wanted = set(json.load(file))
        items[:] = [item for item in items if item.nodeid in wanted]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    global test
    test = {"id": item.nodeid, "threads": False, "left_out": "", "outcome": "passed"}
    result = yield
    with open(item.config.getoption("survey"), "a") as file:
        print(json.dumps(test), file=file)
    test = None
    return result


def pytest_runtest_logreport(report):
    if not report.passed and test["outcome"] != "failed":
        test["outcome"] = report.outcome
        test["report"] = report.longreprtext
    if found := getattr(report, "everypath", None):
        test.update({name: found[name] for name in ("status", "reason", "runs", "seconds")})
        test["limits"] = json.loads(found["entry"])["limits"]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main():
    """A test that was stopped may have left a thread that never ends."""
    status = yield
    sys.stdout.flush()
    os._exit(status)


def audit(event, arguments):
    if test is None:
        return
    if event in THREAD_EVENTS:
        thread = getattr(arguments[0], "__self__", None)
        test["threads"] |= not getattr(thread, "name", "").startswith("pytest_timeout")
    elif event in PROCESS_EVENTS:
        leave_out("starts a process")
    elif event in LOOK_UPS:
        check_host(arguments[0])
    elif event in PEERS and isinstance(arguments[1], tuple):
        check_host(arguments[1][0])


def check_host(host):
    host = os.fsdecode(host or "localhost")
    try:
        address = ipaddress.ip_address(host)
        is_local = address.is_loopback or address.is_unspecified
    except ValueError:
        is_local = host == "localhost"
    if not is_local:
        leave_out("reaches beyond loopback")


def leave_out(why):
    if test is not None:
        test["left_out"] = why
    pytest.skip(why)
