"""Compares the outcomes of programs under the models with those under the standard code."""

import json
import os
import subprocess
import sys
from pathlib import Path

from .programs import KINDS, module_of


def explored(bodies, folder, *, slack=0.3, most_runs=2000, own_code=tuple(KINDS)):
    """For each program: what the search found with the models, and without."""
    path = folder / "generated.py"
    path.write_text(module_of(bodies), encoding="utf-8")
    script = Path(__file__).with_name("exploring.py")
    done = subprocess.run(
        [sys.executable, "-P", script, path, str(slack), str(most_runs), *own_code],
        capture_output=True,
        text=True,
        check=False,
        cwd=folder,
        env=os.environ | {"PYTHONHASHSEED": "0"},
    )
    pairs = list(map(json.loads, done.stdout.splitlines()))
    assert len(pairs) == len(bodies), f"{bodies[len(pairs)]}\n{done.stderr}"
    return pairs


def disagreements(bodies, pairs):
    """A search that ran out of runs shows only some outcomes, so the other may have more."""
    reports = []
    for body, (modelled, real) in zip(bodies, pairs, strict=True):
        ours, theirs = set(modelled["outcomes"]), set(real["outcomes"])
        problems = [f"missed {each}" for each in theirs - ours if not modelled["limits"]]
        problems += [f"made up {each}" for each in ours - theirs if not real["limits"]]
        new_limits = set(modelled["limits"]) - set(real["limits"]) - {"runs"}
        problems += [f"a new limit, {kind}" for kind in new_limits]
        reports += ["\n".join([body, *sorted(problems)])] * bool(problems)
    return reports
