"""The temporal stack as text for a terminal, and as JSON."""

from collections.abc import Sequence
from textwrap import wrap

from everypath.model.debug.machines import Picture
from everypath.model.debug.results import Finding, Outcome, TemporalStep
from everypath.report.lines import BLANK, Line, Style, counted, line, printable
from everypath.report.paths import step_rows


def stack_document(steps: Sequence[TemporalStep], finding: Finding | None) -> dict[str, object]:
    stack = [
        {
            "formula": step.formula,
            "path": [stride.name for stride in step.strides],
            "state": step.end.variables,
            "ending": step.end.ending or None,
        }
        for step in steps
    ]
    outcome = finding.outcome if finding else None
    return {"stack": stack, "found": outcome is Outcome.FOUND, "outcome": outcome}


def step_lines(step: TemporalStep, depth: int, width: int) -> list[Line]:
    length = counted(len(step.strides), "step") if step.strides else "holds already"
    heading = line((f"#{depth} ", Style.GOOD), (step.formula, Style.STRONG), f"  ({length})")
    rows = [(stride.process, stride.label, stride.text) for stride in step.strides]
    return [
        heading,
        *step_rows(rows, dict(step.end.places), width, None),
        *_values(step.end, width),
    ]


def stack_lines(steps: Sequence[TemporalStep], width: int) -> list[Line]:
    blocks = [[BLANK, *step_lines(step, depth, width)] for depth, step in enumerate(steps, 1)]
    return [row for block in blocks for row in block][1:] or [line("The stack is empty.")]


def state_lines(picture: Picture, width: int) -> list[Line]:
    margin = max(len(name) for name, _ in picture.places) + 1
    places = [
        line("  ", (name.ljust(margin), Style.STRONG), doing, width=width)
        for name, doing in picture.places
    ]
    return places + _values(picture, width)


def miss_text(finding: Finding, *, is_other: bool) -> str:
    """Why a search gave no step."""
    none = "No other way" if is_other else "No step"
    resume = (
        "`other` goes on from there"
        if is_other
        else "`set states` raises it, and `set search dfs` goes deeper sooner"
    )
    text = {
        Outcome.NONE: f"{none}: none exists from this state, at any length.",
        Outcome.LENGTH: f"{none} of up to {counted(finding.bound, 'step')}: the bound was hit, "
        "so a longer one may exist. `set max` raises it.",
        Outcome.STATES: f"{none} in {counted(finding.bound, 'state')}: the bound was hit, "
        f"so one may exist. {resume}.",
        Outcome.LIMITED: f"{none} was found, but not every run could be followed.",
        Outcome.INTERRUPTED: "Interrupted.",
    }[finding.outcome]
    return "\n  ".join([text, *finding.limits[:5]])


def _values(picture: Picture, width: int) -> list[Line]:
    pairs = (
        printable(f"{name} = {text}").replace(" ", "\0") for name, text in picture.texts.items()
    )
    rows = wrap(
        ", ".join(pairs), max(width - 9, 20), break_on_hyphens=False, break_long_words=False
    )
    lines = [
        line(("" if index else "  State").ljust(9), (row.replace("\0", " "), Style.VALUE))
        for index, row in enumerate(rows)
    ]
    style = Style.GOOD if picture.ending == "terminated" else Style.BAD
    return lines + [line("  Ends   ", (picture.ending, style), width=width)] * bool(picture.ending)
