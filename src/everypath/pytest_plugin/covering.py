"""`--everypath-cover`: what each search reached travels on its report until the session ends."""

import os
from collections.abc import Sequence
from typing import Any

from everypath.model.cover.counts import ProfileError
from everypath.model.results import Result
from everypath.model.targets import Target
from everypath.tasks.reached import Reach, is_complete

_ANY_TEST = Target("python", "")


def reach_of(result: Result | None, profile: str) -> dict[str, object]:
    """Plain values only, since xdist may have to send them."""
    if result is None:
        return {"profile": profile}
    reached = [(os.path.abspath(path), number) for path, number in result.reached]
    return {"profile": profile, "reached": reached, "is_complete": is_complete(result)}


def not_written(path: str) -> tuple[str, dict[str, bool]]:
    fate = "is from an earlier session" if os.path.isfile(path) else "was not written"
    text = f"--everypath-cover: no test was searched, so {os.path.relpath(path)} {fate}."
    return text, {"yellow": True}


def write_profile(reports: Sequence[Any]) -> tuple[str, dict[str, bool]]:
    """Returns a line for the summary, and its colour."""
    searched = {r.nodeid: r.everypath for r in reports if "reached" in r.everypath}
    [path] = {r.everypath["profile"] for r in reports if "profile" in r.everypath}
    if not searched:
        return not_written(path)
    try:
        reach = Reach(path)
        for test, found in searched.items():
            reached = [(file, number) for file, number in found["reached"]]
            reach.note(test, _ANY_TEST, reached, is_complete=found["is_complete"])
        reach.write()
    except ProfileError as error:
        return f"--everypath-cover: {error}", {"red": True}
    return f"Coverage  everypath cover report {os.path.relpath(path)}", {}
