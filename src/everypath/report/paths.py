"""What is known of paths, as text for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import wrap
from typing import Final

from everypath.model.flow.graphs import Program
from everypath.model.flow.paths import (
    Condition,
    Gap,
    Neighbour,
    Neighbourhood,
    Obligation,
    PathTest,
    PathTests,
    Proof,
    ProofVerdict,
    Relation,
    Steps,
)
from everypath.report.lines import BLANK, Line, Style, counted, line
from everypath.report.path_documents import MAX_COUNTED
from everypath.solver.printing import written

_STEP_ROWS: Final = 30
_PATH_ROWS: Final = 4
_EXAMPLES: Final = 3
_LISTED: Final = 20
_STYLES: Final = {"proved": Style.GOOD, "refuted": Style.BAD, "unknown": Style.DOUBTFUL}


def assigned(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def step_rows(
    steps: Sequence[tuple[str, str, str]], processes: Iterable[str], width: int, mark: int | None
) -> list[Line]:
    """Each is a process, a label and a text. They are indented by process, and folded if many."""
    moving = {process for process, _, _ in steps}
    columns = [process for process in processes if process in moving]
    indent, digits = min(8, width // 2 // max(len(columns), 1)), len(str(len(steps)))
    anchors = (0, len(steps) - 1, mark or 0)
    rows: list[Line] = []
    folded = 0
    for index, (process, label, text) in enumerate(steps):
        if len(steps) > _STEP_ROWS and all(abs(index - a) > _STEP_ROWS // 4 for a in anchors):
            folded += 1
            continue
        if folded:
            rows.append(line((f"  {'┆':>{digits}}  {counted(folded, 'more step')}", Style.FAINT)))
            folded = 0
        number = (f"  {index + 1:>{digits}}", Style.FAINT)
        gap = ("▶ ", Style.BAD) if index == mark else "  "
        lead = " " * indent * columns.index(process)
        rows.append(
            line(number, gap, lead, label, "  " * bool(text), (text, Style.VALUE), width=width)
        )
    return rows


def condition_lines(program: Program, steps: Steps, found: Condition, width: int) -> list[Line]:
    rows = [(s.process, program.label(s), program.node(s).wording) for s in steps]
    lines = [*step_rows(rows, program.graphs, width, found.infeasible_at), BLANK] if rows else []
    text = written(found.term, program.language)
    lines.append(line(("Condition  ", Style.STRONG), (text.body, Style.VALUE)))
    for index, (name, value) in enumerate(text.names):
        lines.append(line(" " * 11 if index else "    where  ", f"{name} = {value}"))
    if found.infeasible_at is not None:
        reason = f"at step {found.infeasible_at + 1}, {found.reason}"
        lines.append(line(("The path cannot run", Style.BAD), f": {reason}"))
    elif found.satisfiable is None:
        reason = "the condition is not linear, and the solver could not tell whether it can hold"
        lines.append(line(("Undecided", Style.DOUBTFUL), f"  {reason}"))
    elif found.witness:
        lines.append(line(("Witness    ", Style.STRONG), assigned(found.witness)))
    return lines


def neighbour_lines(program: Program, found: Neighbourhood, width: int) -> list[Line]:
    titles = {Relation.PREFIX: "Same prefix", Relation.INTERLEAVING: "Other interleavings"}
    lines: list[Line] = []
    for relation, title in titles.items():
        groups: dict[str, list[Neighbour]] = {}
        for each in found.neighbours:
            if each.relation is relation:
                groups.setdefault(_verdict(program, each.condition), []).append(each)
        count = counted(sum(map(len, groups.values())), "path")
        lines += [BLANK, line((title, Style.STRONG), f": {count}")] if groups else []
        for condition, group in groups.items():
            lines.append(line("  ", (condition, Style.VALUE), width=width * _PATH_ROWS))
            for each in group[:_EXAMPLES]:
                lines += _path(program, each.steps, "    ", width)
            lines += _more(len(group) - _EXAMPLES, "    ", "more with this condition")
    if found.omitted:
        count = f"{found.omitted:,}" if found.omitted < MAX_COUNTED else "Very many"
        note = f"{count} further away were left out. --limit sets how many are listed."
        lines += [BLANK, line((note, Style.DOUBTFUL))]
    return lines[1:] or [line("The path has no neighbours: it has one process, and no branch.")]


def proof_summary(proof: Proof) -> str:
    if not (total := len(proof.obligations)):
        return "but only because it claims nothing: it has no assert, divisor or postcondition"
    count = sum(each.verdict is proof.verdict for each in proof.obligations)
    return {
        ProofVerdict.PROVED: f"{counted(total, 'obligation')}, and none can fail",
        ProofVerdict.REFUTED: f"{count:,} of {counted(total, 'obligation')} can fail",
        ProofVerdict.UNKNOWN: f"the solver could not decide {count:,} of {total:,}",
    }[proof.verdict]


def proof_lines(program: Program, proof: Proof, width: int) -> list[Line]:
    [graph] = program.graphs.values()
    failing = [each for each in proof.obligations if each.verdict is not ProofVerdict.PROVED]
    heading = (proof.verdict.upper(), _STYLES[proof.verdict])
    lines = [line(heading, " ", (graph.name, Style.STRONG), f": {proof_summary(proof)}")]
    listed = (failing or proof.obligations)[:_LISTED]
    for obligation in listed:
        lines += [BLANK, *_obligation(program, obligation, width)]
    return lines + _more(len(failing or proof.obligations) - len(listed), "", "more")


def tests_summary(found: PathTests) -> str:
    unknown = f", {len(found.unknown):,} unknown" if found.unknown else ""
    return f"{counted(len(found.tests), 'test')}, {len(found.infeasible):,} infeasible{unknown}"


def ending_of(test: PathTest) -> str:
    """Empty for one that returns."""
    return f"raises {test.error}" if test.error else "" if test.ends else "does not end here"


def test_lines(program: Program, found: PathTests, width: int) -> list[Line]:
    lines = [line((tests_summary(found), Style.STRONG))]
    if found.beyond_bound:
        cut = (
            f"{counted(found.beyond_bound, 'path')} could go round a loop more than --bound allows"
        )
        lines.append(line((cut, Style.FAINT)))
    lines += [BLANK] * bool(found.tests)
    for number, test in enumerate(found.tests, 1):
        note = f"  {ending_of(test)}".rstrip()
        inputs = (assigned(test.inputs) or "no inputs", Style.VALUE)
        lines.append(line(f"{number:>3}  ", inputs, (note, Style.DOUBTFUL)))
        lines += _path(program, test.steps, "     ", width)
    lines += _gaps(program, ("Infeasible", Style.STRONG), found.infeasible, width)
    return lines + _gaps(program, ("Unknown", Style.DOUBTFUL), found.unknown, width)


def _verdict(program: Program, condition: Condition) -> str:
    notes = {True: "", False: " (cannot run)", None: " (undecided)"}
    return f"{written(condition.term, program.language)}{notes[condition.satisfiable]}"


def _obligation(program: Program, obligation: Obligation, width: int) -> list[Line]:
    verdict = (obligation.verdict.ljust(9), _STYLES[obligation.verdict])
    lines = [line(verdict, (obligation.claim, Style.VALUE), f"  line {obligation.span.line}")]
    if obligation.assumption:
        lines.append(line("  from   ", obligation.assumption))
    lines += _path(program, obligation.steps, "  along  ", width)
    if obligation.counterexample:
        lines.append(line("  start  ", (assigned(obligation.counterexample), Style.BAD)))
    if obligation.outcome.items() - (obligation.counterexample or {}).items():
        lines.append(line("  end    ", assigned(obligation.outcome)))
    return lines


def _gaps(
    program: Program, title: tuple[str, Style], gaps: Sequence[Gap], width: int
) -> list[Line]:
    lines = [BLANK, line(title)] if gaps else []
    for gap in gaps[:_LISTED]:
        lines += [line("  ", gap.what), *_path(program, gap.steps, "     ", width)]
    return lines + _more(len(gaps) - _LISTED, "  ", "more")


def _path(program: Program, steps: Steps, lead: str, width: int) -> list[Line]:
    labels = " ".join(program.label(step).replace(" ", "\0") for step in steps)
    rows = wrap(labels, max(width - len(lead), 20), break_on_hyphens=False, break_long_words=False)
    if len(rows) > _PATH_ROWS:
        rows = [*rows[: _PATH_ROWS - 2], f"┆ {counted(len(steps), 'step')} in all", rows[-1]]
    return [
        line(" " * len(lead) if index else lead, (row.replace("\0", " "), Style.FAINT))
        for index, row in enumerate(rows)
    ]


def _more(count: int, lead: str, what: str) -> list[Line]:
    note = f"{lead}and {count:,} {what}; --json lists them"
    return [line((note, Style.FAINT))] if count > 0 else []
