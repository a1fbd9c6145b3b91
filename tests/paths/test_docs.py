"""The manual shows what the commands really print."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["pet", "paths", "debugging"])
def test_each_session_and_script_in_the_manual_is_real(shell, page):
    shutil.copy(ROOT / "examples/paths/arithmetic.py", ".")
    text = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    for command, printed in re.findall(
        r"```console\n\$ everypath (.*?)\n(.*?)```", text, re.DOTALL
    ):
        # The steps of a Python test vary a little with the version of Python.
        if "CASE" not in command:
            assert shell.run(*shlex.split(command))[1] == printed
    for script in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(script, {})
