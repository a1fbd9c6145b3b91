"""Runs `paths` and `debug` in this process, in a folder that holds the PET examples."""

import json
import shutil
from pathlib import Path

import pytest

from everypath.cli.main import everypath

EXAMPLES = Path(__file__).parents[2] / "examples"


class Shell:
    def __init__(self, project, capsys):
        self.write = project.write
        self._capsys = capsys

    def run(self, *arguments):
        """The exit status, and all that it printed."""
        status, printed = self._invoke(arguments)
        return status, printed.out + printed.err

    def json(self, *arguments):
        status, printed = self._invoke([*arguments, "--json"])
        return status, json.loads(printed.out)

    def _invoke(self, arguments):
        status = everypath.main(list(map(str, arguments)), standalone_mode=False)
        return status, self._capsys.readouterr()


@pytest.fixture
def shell(project, capsys):
    shutil.copytree(EXAMPLES / "pet", project.path, dirs_exist_ok=True)
    return Shell(project, capsys)
