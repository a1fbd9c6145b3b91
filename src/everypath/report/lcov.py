"""Coverage as an lcov tracefile, which genhtml and most coverage services read."""

from collections import Counter
from collections.abc import Iterator

from everypath.cover.merging import is_inline
from everypath.cover.summaries import FileSummary, Summary, Tally


def to_lcov(summary: Summary) -> str:
    """Inline programs are left out, because genhtml stops at a source that it cannot open."""
    files = (file for file in summary.files if not is_inline(file.found.path))
    return "".join(f"{line}\n" for file in files for line in _record(file))


def _record(file: FileSummary) -> Iterator[str]:
    counts, shape = file.counts, file.counts.map
    yield "TN:"
    yield f"SF:{file.found.path}"
    # A function is known by its name alone, and a comma would end that.
    uses = Counter(function.name for function in shape.functions)
    names = [
        (f.name if uses[f.name] == 1 else f"{f.name}@{f.span.line}").replace(",", ";")
        for f in shape.functions
    ]
    for function, name in zip(shape.functions, names, strict=True):
        yield f"FN:{function.span.line},{name}"
    for calls, name in zip(counts.functions, names, strict=True):
        yield f"FNDA:{calls},{name}"
    yield from _totals("FN", file.tallies.functions)
    on_line: Counter[int] = Counter()
    for branch, outcomes in zip(shape.branches, counts.branches, strict=True):
        line = branch.span.line
        # A dash means never evaluated, which lcov 2 refuses to believe of a line that ran.
        is_reached = file.lines[line].most > 0
        for index, count in enumerate(outcomes):
            yield f"BRDA:{line},{on_line[line]},{index},{count if is_reached else '-'}"
        on_line[line] += 1
    yield from _totals("BR", file.tallies.branches)
    yield from (f"DA:{line},{count.most}" for line, count in file.lines.items())
    yield from _totals("L", Tally.of(count.most for count in file.lines.values()))
    yield "end_of_record"


def _totals(kind: str, tally: Tally) -> list[str]:
    return [f"{kind}F:{tally.total}", f"{kind}H:{tally.covered}"]
