"""The tables and lists that oracle.py prints."""

from collections import Counter, defaultdict
from collections.abc import Callable

from measuring import print_header, print_row

from pairs.exploring import Search
from pairs.records import CRASH, HANG, Record

WIDTH = 150


def print_power(records: list[Record]) -> None:
    kinds = {record.kind for record in records}
    operations = {(record.kind, name) for record in records for name in record.operations}
    rounds = sum(sum(record.seen.values()) for record in records)
    overlaps = sorted(record.overlaps for record in records)
    surprising = sum(bool(record.surprises) for record in records)
    crashed, hung = (sum(end in record.seen for record in records) for end in (CRASH, HANG))
    print(
        f"{len(records):,} pairs, of {len(operations):,} operations on {len(kinds)} objects, made "
        f"{rounds:,} rounds on real threads.",
        f"The jobs overlapped in {sum(overlaps):,}: for nine pairs in ten, "
        f"in at least {overlaps[len(overlaps) // 10]:,}.",
        f"{surprising:,} pairs showed an outcome that no serial order gives; "
        f"of those, {crashed} crashed and {hung} hung.\n",
        sep="\n",
    )


def print_table(searches: list[Search]) -> None:
    kinds = defaultdict(list)
    for search in searches:
        kinds[search.record.kind].append(search)
    print_header(
        "Object", "Pairs", "Not serial", "Decided", "Limit", "Missed", "Only in the search"
    )
    for kind, group in [*kinds.items(), ("All", searches)]:
        print_row(
            kind,
            len(group),
            sum(bool(search.record.surprises) for search in group),
            f"{sum(search.verdict == 'pass' for search in group) / len(group):.0%}",
            sum(search.verdict == "incomplete" for search in group),
            sum(bool(search.misses) for search in group),
            sum(bool(search.unseen) for search in group),
        )


def print_grouped(
    heading: str, searches: list[Search], outcomes: Callable[[Search], list[str]], examples: int
) -> None:
    """List pairs under the operation that best accounts for them: most often, and most surely."""
    left = [search for search in searches if outcomes(search)]
    if left:
        print(f"\n{heading}: {len(left)} pairs")
    everywhere = Counter(operation for search in searches for operation in operations(search))
    while left:
        counts = Counter(operation for search in left for operation in operations(search))
        blamed = max(counts, key=lambda operation: counts[operation] ** 2 / everywhere[operation])
        group = [search for search in left if blamed in operations(search)]
        left = [search for search in left if blamed not in operations(search)]
        print(f"\n{blamed[0]}: {blamed[1]!r}, in {len(group)} of its {everywhere[blamed]} pairs")
        for search in sorted(group, key=lambda search: len(search.record.source))[:examples]:
            record, outcome = search.record, min(outcomes(search), key=len)
            rounds = f"{record.seen.get(outcome, 0)} of {sum(record.seen.values())} rounds"
            print(f"  {record.key}  {record.title!r}, {rounds}")
            print(f"    {'serial: ' * (outcome in record.serial)}{shorten(outcome, record.serial)}")


def operations(search: Search) -> list[tuple[str, str]]:
    return [(search.record.kind, name) for name in search.record.operations]


def shorten(outcome: str, serial: list[str]) -> str:
    """The part of the outcome where it first differs from every serial one."""
    same = max((common_length(outcome, o) for o in serial if o != outcome), default=0)
    start = max(0, min(same - WIDTH // 2, len(outcome) - WIDTH))
    return "..." * (start > 0) + outcome[start : start + WIDTH]


def common_length(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def print_undecided(searches: list[Search], examples: int) -> None:
    reasons = defaultdict(list)
    for search in searches:
        if search.verdict != "pass":
            reasons[search.verdict, search.reason.partition(" (at ")[0][:WIDTH]].append(search)
    for (verdict, reason), group in sorted(reasons.items(), key=lambda item: -len(item[1])):
        print(f"\n{verdict} in {len(group)} pairs, {reason}")
        for search in group[:examples]:
            print(f"  {search.record.key}  {search.record.kind}: {search.record.title!r}")
