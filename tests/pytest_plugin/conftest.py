"""Runs pytest on a project in a process of its own, and reads the outcomes from its JUnit file."""

import os
import subprocess
import sys
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

# What the suites below import: a counter that loses updates unless it is locked, and a log.
COUNTING = """
import contextlib, pathlib, threading

class Counter:
    def __init__(self, locked):
        self.value = 0
        self.lock = threading.Lock() if locked else contextlib.nullcontext()

    def add(self):
        with self.lock:
            self.value += 1

def twice(job):
    threads = [threading.Thread(target=job) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

def count_to_two(locked):
    counter = Counter(locked)
    twice(counter.add)
    return counter.value

def log(word):
    with open(pathlib.Path(__file__).with_name("log"), "a") as file:
        print(word, file=file)
"""


@dataclass
class Session:
    status: int
    text: str
    outcomes: dict

    @property
    def summary(self):
        return self.text.partition("= everypath =")[2].partition("\n")[2].partition("\n=")[0]


def outcome_of(case):
    return next((part.tag for part in case if part.tag != "properties"), "passed")


@pytest.fixture
def run_pytest(project, tmp_path):
    project.write("counting.py", COUNTING)
    results = tmp_path / "results.xml"

    def run(*arguments, plugins=(), cwd=None, env=None):
        results.unlink(missing_ok=True)
        loading = [word for name in ("everypath", *plugins) for word in ("-p", name)]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", *loading, f"--junitxml={results}", *arguments],
            cwd=cwd or project.path,
            env=os.environ | {"COLUMNS": "100"} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=200,
        )
        print(done.stdout)
        cases = ElementTree.parse(results).iter("testcase") if results.exists() else ()
        outcomes = {case.get("name"): outcome_of(case) for case in cases}
        return Session(done.returncode, done.stdout, outcomes)

    return run


@pytest.fixture
def logged(project):
    return lambda: (project.path / "log").read_text().split()
