"""A ranking of suspects, as text for a terminal and as the JSON document that scripts read."""

import textwrap

from everypath.model.locate.suspects import Centrality, Ranking, Stage, SuspectFunction, SuspectLine
from everypath.report.lines import BLANK, Line, Style, counted, line
from everypath.report.places import in_library

SHOWN = 10
_EXPLAINED = 3  # the suspects after these get only their strongest reason
_NAMED = 4
_NARROWEST = 30


def ranking_lines(ranking: Ranking, width: int) -> list[Line]:
    width = max(width, _NARROWEST)
    lines = [line((ranking.target, Style.STRONG), ": ", tally(ranking)), BLANK]
    if ranking.risk_trace is not None:
        lines += _risk_trace(ranking, width)
    for rank, function in enumerate(ranking.functions[:SHOWN], 1):
        lines += _suspect(ranking, rank, function, width)
    if not ranking.functions:
        lines.append(line(f"Nothing sets the failing {ranking.unit}s apart."))
    if hidden := len(ranking.functions[SHOWN:]):
        lines.append(line((f"    and {counted(hidden, 'more function')}; see --json", Style.FAINT)))
    if ranking.risk_trace is not None:
        lines += _network_table(ranking, ranking.risk_trace.centrality, width)
    if ranking.groups:
        lines += [BLANK, *_groups(ranking, width)]
    if ranking.limits:
        lines.append(BLANK)
    for limit in ranking.limits:
        lines += _wrapped((f"{limit.kind}: ", Style.DOUBTFUL), limit.message, width, hang=2)
    return lines


def tally(ranking: Ranking) -> str:
    failed = counted(ranking.failed, ranking.unit)
    return f"{failed} failed and {ranking.passed:,} passed; ranked by {ranking.method}"


def first_line(ranking: Ranking, function: SuspectFunction) -> SuspectLine | None:
    """The line of this function to inspect first. DRC, which gives stages, ranks no lines."""
    if function.stage:
        return None
    key = (function.file, function.name)
    return next((each for each in ranking.lines if (each.file, each.function) == key), None)


def some_of(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def ranking_document(ranking: Ranking) -> dict[str, object]:
    document: dict[str, object] = {
        "method": ranking.method,
        "tests": {"passed": ranking.passed, "failed": ranking.failed},
    }
    if (risk := ranking.risk_trace) is not None:
        document |= {
            "test": int(risk.test) if risk.test.isdecimal() else risk.test,
            "reference": risk.reference,
            "risk_trace": list(risk.functions),
            "tests_run": risk.tests_run,
            "centrality": risk.centrality,
        }
    return document | {
        "functions": [_function_entry(function) for function in ranking.functions],
        "lines": [
            {
                "file": each.file,
                "line": each.line,
                "score": round(each.score, 4),
                "function": each.function,
                "reasons": list(each.reasons),
            }
            for each in ranking.lines
        ],
        "failing": list(ranking.failing),
        "groups": [
            {"function": ranking.functions[group.suspect].name, "tests": list(group.tests)}
            for group in ranking.groups
        ],
        "limits": [{"kind": limit.kind, "message": limit.message} for limit in ranking.limits],
    }


def _function_entry(function: SuspectFunction) -> dict[str, object]:
    entry: dict[str, object] = {
        "name": function.name,
        "file": function.file,
        "line": function.line,
        "score": round(function.score, 4),
        "reasons": list(function.reasons),
    }
    if function.stage is not None:
        entry |= {
            "stage": function.stage,
            "out_degree": function.out_degree,
            "centrality": round(function.centrality, 4),
        }
    return entry


def _suspect(ranking: Ranking, rank: int, function: SuspectFunction, width: int) -> list[Line]:
    best = first_line(ranking, function)
    number = best.line if best else function.line
    lines = [
        line(
            f"{rank:>2}. ",
            (function.name, Style.BAD if rank == 1 else Style.STRONG),
            f"  {in_library(function.file)}:{number}  ",
            (f"{function.score:.2f}", Style.FAINT),
        )
    ]
    source = ranking.sources.get(function.file)
    if best and source and (text := source.line(number).strip()):
        lines.append(line("      ", (text, Style.VALUE), width=width))
    reasons = list(dict.fromkeys(function.reasons + (best.reasons if best else ())))
    for reason in reasons if rank <= _EXPLAINED else reasons[:1]:
        lines += _wrapped(("    - ", Style.FAINT), reason, width, hang=6)
    return lines


def _risk_trace(ranking: Ranking, width: int) -> list[Line]:
    risk = ranking.risk_trace
    assert risk is not None
    found = (
        f"{risk.test} fails, and passes on {risk.reference} ({counted(risk.tests_run, 'test')} run)"
    )
    trace = ", ".join(risk.functions) or "empty: the two call sequences point at no function"
    return [
        *_wrapped(("Test        ", Style.STRONG), found, width, hang=12),
        *_wrapped(("Risk trace  ", Style.STRONG), trace, width, hang=12),
        BLANK,
    ]


def _network_table(ranking: Ranking, centrality: Centrality, width: int) -> list[Line]:
    rows: dict[float, list[str]] = {}
    for function in ranking.functions:
        mark = "*" if function.stage is Stage.RISK_TRACE else ""
        rows.setdefault(round(function.centrality, 3), []).append(function.name + mark)
    heading = f"{centrality.capitalize()} in the failing run's call network"
    lines = [BLANK, line((heading, Style.STRONG), (" (* in the risk trace)", Style.FAINT))]
    for value, names in sorted(rows.items()):
        lines += _wrapped((f"{value:>7g}  ", Style.VALUE), ", ".join(names), width, hang=9)
    return lines


def _groups(ranking: Ranking, width: int) -> list[Line]:
    heading = f"The failing {ranking.unit}s go wrong in {len(ranking.groups)} places"
    lines = [line((heading, Style.STRONG), ", so there may be several faults")]
    for group in ranking.groups:
        name = ranking.functions[group.suspect].name
        text = f"{counted(len(group.tests), ranking.unit)}: {some_of(group.tests)}"
        lines += _wrapped((f"  {name}  ", Style.STRONG), text, width, hang=4)
    return lines


def _wrapped(lead: tuple[str, Style], text: str, width: int, hang: int) -> list[Line]:
    first, *rest = textwrap.wrap(
        text,
        width,
        initial_indent=" " * len(lead[0]),
        subsequent_indent=" " * hang,
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]
    return [line(lead, first.lstrip()), *(line(each) for each in rest)]
