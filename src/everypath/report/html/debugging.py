"""The temporal stack, as the interactive page shows it."""

from collections.abc import Sequence
from itertools import pairwise

from everypath.model.debug.machines import Picture
from everypath.model.debug.results import Finding, Outcome, TemporalStep
from everypath.report.lines import counted, printable
from everypath.report.paths import assigned


def stack_view(steps: Sequence[TemporalStep], pictures: Sequence[Picture]) -> list[object]:
    """With the pictures at the start and after each stride, a stride has what it changed."""
    changes = (
        assigned({n: text for n, text in after.texts.items() if before.texts.get(n) != text})
        for before, after in pairwise(pictures)
    )
    return [
        {
            "formula": step.formula,
            "strides": [
                stride._asdict() | {"changes": printable(next(changes, ""))}
                for stride in step.strides
            ],
        }
        for step in steps
    ]


def picture_view(picture: Picture, before: Picture) -> dict[str, object]:
    return {
        "variables": [
            (name, printable(text), before.texts.get(name) != text)
            for name, text in picture.texts.items()
        ],
        "places": picture.places,
        "ending": picture.ending,
    }


def miss_view(finding: Finding, command: str) -> str:
    """Why a command gave no step."""
    verb, _, rest = command.partition(" ")
    if verb == "next":
        return f"{rest} cannot move."
    none = "No other way" if verb == "other" else "No step"
    text = {
        Outcome.NONE: f"{none} exists from this state, at any length.",
        Outcome.LENGTH: f"{none} of up to {counted(finding.bound, 'step')}. Raise max for more.",
        Outcome.STATES: f"{none} in {counted(finding.bound, 'state')}. Raise states for more.",
        Outcome.LIMITED: f"{none} was found, but not every run could be followed.",
    }[finding.outcome]
    is_popped = verb == "other" and finding.outcome is not Outcome.STATES
    return "\n".join([text + " The step was popped." * is_popped, *finding.limits[:5]])
