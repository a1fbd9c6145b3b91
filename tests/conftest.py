"""Fixtures for tests that use everypath as a person does: on files, in a folder of their own."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from everypath.languages.java.jdk import find_jdk
from everypath.model.errors import TargetError

EXAMPLES = Path(__file__).parents[1] / "examples"

# Only free-threaded Python can run this one, and .ci/run has a stage for that.
collect_ignore = [] if "t" in sys.abiflags else ["languages/python/test_against_real_threads.py"]


class Project:
    def __init__(self, path):
        self.path = path

    def write(self, name, source):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        return file

    def example(self, name):
        return Path(shutil.copy(EXAMPLES / name, self.path))

    def start(self, *arguments, cwd=None, env=None):
        return subprocess.Popen(
            [sys.executable, "-m", "everypath", *map(str, arguments)],
            cwd=cwd or self.path,
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, *arguments, input="", **keywords):
        with self.start(*arguments, **keywords) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=300)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, command, *arguments, **keywords):
        """The exit status and the results."""
        done = self.run(command, "--json", *arguments, **keywords)
        return done.returncode, json.loads(done.stdout)["results"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty current folder, and none of the settings that change what everypath prints."""
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR", "PYTHONHASHSEED"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    path = tmp_path / "project"
    path.mkdir()
    monkeypatch.chdir(path)
    return Project(path)


@pytest.fixture(scope="session")
def installed():
    """Finds an outside program. Without it a test is skipped, except in CI, where it fails."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
        return path

    return find


@pytest.fixture(scope="session")
def jdk():
    """Without one a test is skipped, except in CI, where it fails."""
    try:
        return find_jdk()
    except TargetError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
