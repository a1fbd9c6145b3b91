"""The rows of two runs side by side, with what differs marked and what does not folded.

The nth time that a thread does something at a place is the same event in both runs. The longest
series of those that keep their order share rows, as in a patience diff, and the others have moved.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from itertools import groupby, zip_longest
from typing import Final

from everypath.model.traces import Action
from everypath.report.html.folding import Row
from everypath.report.html.run_views import RunView
from everypath.report.lines import counted
from everypath.report.places import shown

_CONTEXT: Final = 3


def aligned_rows(left: RunView, right: RunView) -> list[Row]:
    """Each has an event of either run or both, and a mark for each: moved, only, value or none."""
    ours, theirs = _identities(left), _identities(right)
    positions = {identity: index for index, identity in enumerate(theirs)}
    shared = [(i, positions[identity]) for i, identity in enumerate(ours) if identity in positions]
    moved = {i for i, _ in shared}, {j for _, j in shared}
    only = _only(left, moved[0]), _only(right, moved[1])

    def alone(side: int, index: int | None) -> tuple[int | None, str]:
        if index is None:
            return None, ""
        mark = "moved" if index in moved[side] else "only" if index in only[side] else ""
        return (left, right)[side].order[index], mark

    rows: list[Row] = []
    before = -1, -1
    for i, j in [*_longest_in_order(shared), (len(ours), len(theirs))]:
        for a, b in zip_longest(range(before[0] + 1, i), range(before[1] + 1, j)):
            sides = alone(0, a), alone(1, b)
            rows.append({"events": [s[0] for s in sides], "marks": [s[1] for s in sides]})
        if i < len(ours):
            events = left.order[i], right.order[j]
            rows.append({"events": events})
            if left.events[events[0]].value != right.events[events[1]].value:
                rows[-1]["marks"] = "value", "value"
        before = i, j
    return list(_with_folds(rows, left))


def _only(run_view: RunView, shared: Set[int]) -> set[int]:
    """A trace lists an access between steps only if it conflicts in that run.

    So the other run may have made it too, unless it lacks the step before it.
    """
    only: set[int] = set()
    has_parted: dict[int, bool] = {}
    for index, number in enumerate(run_view.order):
        event = run_view.events[number]
        if event.step is not None or event.action in (Action.END, Action.BRANCH):
            has_parted[event.thread] = index not in shared
        if has_parted.get(event.thread) and index not in shared:
            only.add(index)
    return only


def _identities(run_view: RunView) -> list[Hashable]:
    labels = run_view.traced_run.trace.threads
    twins = Counter(labels)
    seen = Counter[Hashable]()
    identities: list[Hashable] = []
    for event in (run_view.events[number] for number in run_view.order):
        label = labels[event.thread]
        who = label if twins[label] == 1 else event.thread
        deed = who, event.action, event.pending, event.subject, shown(event.stack)
        seen[deed] += 1
        identities.append((deed, seen[deed]))
    return identities


def _longest_in_order(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The first numbers rise already. Keeps as many pairs as can have the second rise too."""
    tails: list[int] = []
    previous: list[int | None] = []
    for index, (_, second) in enumerate(pairs):
        length = bisect_left(tails, second, key=lambda tail: pairs[tail][1])
        previous.append(tails[length - 1] if length else None)
        tails[length : length + 1] = [index]
    kept = []
    at = tails[-1] if tails else None
    while at is not None:
        kept.append(pairs[at])
        at = previous[at]
    return kept[::-1]


def _with_folds(rows: Sequence[Row], left: RunView) -> Iterator[Row]:
    notable = set(filter(left.is_notable, left.order))
    run_view = [i for i, row in enumerate(rows) if "marks" in row or row["events"][0] in notable]
    near = {index + step for index in run_view for step in range(-_CONTEXT, _CONTEXT + 1)}
    count = 0
    for is_near, indexes in groupby(range(len(rows)), near.__contains__):
        stretch = [rows[index] for index in indexes]
        if not is_near and len(stretch) > _CONTEXT:
            note = f"{counted(len(stretch), 'step')} alike"
            stretch.insert(
                0, {"events": (None, None), "note": note, "end": count + len(stretch) + 1}
            )
        count += len(stretch)
        yield from stretch
