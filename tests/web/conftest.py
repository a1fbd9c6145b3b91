"""Starts `everypath ui`, as a person does."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@contextmanager
def _serving(folder, *arguments):
    command = [sys.executable, "-m", "everypath", "ui", "--no-browser", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, encoding="utf-8", **pipes) as server:
        try:
            server.address = server.stdout.readline().strip()
            assert server.address, server.stderr.read()
            yield server
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="session")
def serving():
    for name in ("pygraphviz", "starlette", "uvicorn"):
        pytest.importorskip(name)
    return _serving


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    return shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("web") / "a földer")
