"""What is known of paths, as the JSON documents that scripts read."""

from everypath.model.flow.graphs import Program
from everypath.model.flow.paths import Condition, Gap, Neighbourhood, PathTests, Proof, Steps
from everypath.solver.printing import smtlib, written

# JSON readers lose the digits of a larger number, and nobody needs them.
MAX_COUNTED = 10**15


def condition_document(program: Program, condition: Condition) -> dict[str, object]:
    document: dict[str, object] = {
        "condition": str(written(condition.term, program.language)),
        "smtlib": smtlib(condition.term),
        "satisfiable": condition.satisfiable,
        "witness": condition.witness,
    }
    if condition.infeasible_at is not None:
        document |= {"infeasible_step": condition.infeasible_at + 1, "reason": condition.reason}
    return document


def neighbours_document(program: Program, found: Neighbourhood) -> dict[str, object]:
    neighbours = [
        {"path": _path(each.steps), "relation": each.relation}
        | condition_document(program, each.condition)
        for each in found.neighbours
    ]
    return {"neighbours": neighbours, "omitted": min(found.omitted, MAX_COUNTED)}


def tests_document(found: PathTests) -> dict[str, object]:
    def gaps(some: tuple[Gap, ...]) -> list[object]:
        return [{"what": gap.what, "path": _path(gap.steps)} for gap in some]

    tests = [
        {
            "inputs": test.inputs,
            "path": _path(test.steps),
            "covers": list(test.covers),
            "ends": test.ends,
            "error": test.error or None,
        }
        for test in found.tests
    ]
    return {
        "tests": tests,
        "infeasible": gaps(found.infeasible),
        "unknown": gaps(found.unknown),
        "beyond_bound": found.beyond_bound,
    }


def proof_document(proof: Proof) -> dict[str, object]:
    obligations = [
        {
            "path": _path(obligation.steps),
            "verdict": obligation.verdict,
            "counterexample": obligation.counterexample,
            "assumption": obligation.assumption or None,
            "claim": obligation.claim,
            "line": obligation.span.line,
        }
        for obligation in proof.obligations
    ]
    return {"verdict": proof.verdict, "obligations": obligations}


def _path(steps: Steps) -> list[str]:
    return list(map(str, steps))
