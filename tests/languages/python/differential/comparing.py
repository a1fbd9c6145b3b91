"""Runs the script of outcomes."""

import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).with_name("outcomes.py")


def outcomes(folder, module, loading="plain", mode="outside", pattern=""):
    """By case. A run that was made again reports again, and its last word counts."""
    done = subprocess.run(
        [sys.executable, "-P", SCRIPT, module, loading, mode, pattern],
        cwd=folder,
        env=os.environ | {"PYTHONHASHSEED": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))
