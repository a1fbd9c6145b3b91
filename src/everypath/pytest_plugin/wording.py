"""What goes in pytest's failure section."""

import os
import shlex
from dataclasses import replace

import pytest

from everypath.model.results import Failure, Result
from everypath.pytest_plugin import tokens
from everypath.report.failures import failure_lines
from everypath.report.lines import counted, plain
from everypath.search.storage.cases import Case
from everypath.system.secrets.known import masked_name

_WIDEST = 120


def failure_text(item: pytest.Item, result: Result, failure: Failure, case: Case) -> str:
    config = item.config
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    width = min(config.get_terminal_writer().fullwidth, _WIDEST) if reporter else 100
    how = f"found in {counted(result.runs, 'run')}, {max(result.seconds, 0.01):.2f} s"
    if result.same_failure is not None:
        how = result.message
    if case.options.threads > 1:
        how += f", with {case.options.threads} copies of the test at once"
    lines = [
        plain(failure_lines(masked_name(item.name), replace(failure, case=""), how, width)),
        "",
    ]
    seed = "" if case.hash_seed is None else f"PYTHONHASHSEED={case.hash_seed} "
    path = os.path.relpath(item.path, config.invocation_params.dir)
    name = case.target.name
    # The token picks the parameters that cannot be shown.
    test = shlex.quote(f"{path}::{name if masked_name(name) == name else name.partition('[')[0]}")
    lines.append(f"Replay  {seed}pytest {test} --everypath-replay {tokens.encode(case)}")
    if failure.case:
        lines.append(f"Debug   everypath replay {shlex.quote(failure.case)} --pdb")
    return "\n".join(lines)
