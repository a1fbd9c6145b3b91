"""What goes on a test's report: its failure section, and its part of the summary."""

import json
import os
import shlex
from dataclasses import replace

import pytest

from everypath.model.results import Failure, Result
from everypath.pytest_plugin import tokens
from everypath.pytest_plugin.findings import Finding, result_of
from everypath.report.documents import entry_of
from everypath.report.failures import failure_lines
from everypath.report.lines import counted, plain
from everypath.report.sharing import own_state
from everypath.report.statuses import Status, status_of
from everypath.report.text import brief_lines
from everypath.search.storage.cases import Case
from everypath.system.secrets.known import known, masked_name

_WIDEST = 120


def for_report(item: pytest.Item, finding: Finding) -> dict[str, object]:
    """Plain values only, since xdist may have to send them."""
    result, reason = result_of(finding, masked_name(item.nodeid)), finding.reason
    if finding.status is Status.UNEXPLORED:  # its reason need not come from a run, which is masked
        result, reason = known.mask().data((result, reason))
    status = finding.status
    if status is Status.FAILED and (status := status_of(result)) is Status.OWN_STATE:
        reason = f"its copies race on {own_state(result.failures[0])}"
    lines = brief_lines(result) if item.config.get_verbosity() > 0 else []
    return {
        "status": status.value,
        "reason": reason,
        "runs": finding.result.runs if finding.result else 0,
        "entry": json.dumps(entry_of(result)),
        "lines": [[(text, style.name) for text, style in spans] for spans in lines],
    }


def crash_text(failure: Failure) -> str:
    """For pytest's short summary, which shows the first line, and for JUnit's message."""
    raised, first = failure.trace.raised, failure.message.partition("\n")[0]
    first = f"[own {own.kind}] {first}" if (own := own_state(failure)) else first
    return "\n".join([first, *(raised.explanation if raised else ())])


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
