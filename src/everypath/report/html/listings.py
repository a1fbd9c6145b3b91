"""Neighbours, tests and proof obligations, as lists whose entries each have a path."""

from typing import Final

from everypath.model.flow.graphs import Program
from everypath.model.flow.paths import (
    Neighbourhood,
    PathTests,
    Proof,
    ProofVerdict,
    Relation,
    Steps,
)
from everypath.report.lines import clip, counted
from everypath.report.path_documents import MAX_COUNTED
from everypath.report.paths import assigned, ending_of, proof_summary, tests_summary
from everypath.solver.printing import written

_LONGEST_TEXT: Final = 300
_TONES: Final = {
    ProofVerdict.PROVED: "good",
    ProofVerdict.REFUTED: "bad",
    ProofVerdict.UNKNOWN: "doubtful",
}
_NOTES: Final = {True: "", False: "cannot run", None: "undecided"}


def neighbour_listing(program: Program, found: Neighbourhood) -> dict[str, object]:
    entries = [
        _entry(
            "other branch" if each.relation is Relation.PREFIX else "other order",
            "",
            str(written(each.condition.term, program.language)),
            _NOTES[each.condition.satisfiable],
            each.steps,
        )
        for each in found.neighbours
    ]
    summary = counted(len(entries), "path")
    if found.omitted:
        omitted = f"{found.omitted:,}" if found.omitted < MAX_COUNTED else "very many"
        summary = f"the nearest {summary}; {omitted} more are left out"
    return {"summary": summary, "entries": entries}


def test_listing(found: PathTests) -> dict[str, object]:
    entries = [
        _entry(
            f"test {number}",
            "doubtful" if test.error else "good",
            assigned(test.inputs) or "no inputs",
            ending_of(test),
            test.steps,
        )
        for number, test in enumerate(found.tests, 1)
    ]
    entries += [_entry("infeasible", "", gap.what, "", gap.steps) for gap in found.infeasible]
    entries += [_entry("unknown", "doubtful", gap.what, "", gap.steps) for gap in found.unknown]
    beyond = f", {found.beyond_bound:,} beyond the bound" if found.beyond_bound else ""
    return {"summary": tests_summary(found) + beyond, "entries": entries}


def proof_listing(proof: Proof) -> dict[str, object]:
    entries = [
        _entry(
            each.verdict,
            _TONES[each.verdict],
            each.claim,
            f"line {each.span.line}, "
            + (
                f"fails from {assigned(each.counterexample)}"
                if each.counterexample
                else f"from {each.assumption or 'the start'}"
            ),
            each.steps,
        )
        for each in sorted(proof.obligations, key=lambda o: o.verdict is ProofVerdict.PROVED)
    ]
    return {"summary": f"{proof.verdict}: {proof_summary(proof)}", "entries": entries}


def _entry(badge: str, tone: str, text: str, note: str, steps: Steps) -> dict[str, object]:
    return {
        "badge": badge,
        "tone": tone,
        "text": clip(text, _LONGEST_TEXT),
        "note": clip(note, _LONGEST_TEXT),
        "path": " ".join(map(str, steps)),
    }
