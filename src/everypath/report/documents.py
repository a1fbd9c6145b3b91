"""Results as the JSON document that scripts read."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from everypath.model.plans import Plan
from everypath.model.results import Failure, Result, Verdict
from everypath.model.runs import FailureKind
from everypath.model.traces import Trace
from everypath.report.sharing import own_state


def to_json(results: Sequence[Result]) -> str:
    return document_of([entry_of(result) for result in results])


def document_of(entries: Sequence[dict[str, object]]) -> str:
    return json.dumps({"results": entries}, indent=2)


def entry_of(result: Result) -> dict[str, object]:
    is_error = result.verdict is Verdict.ERROR
    return {
        "target": result.target,
        "verdict": result.verdict,
        **({"message": result.message} if result.message else {}),
        **({} if result.same_failure is None else {"same_failure": result.same_failure}),
        **({"case": result.fatal_case} if result.fatal_case else {}),
        "runs": result.runs,
        "redundant_runs": result.redundant_runs,
        "states": result.states,
        "seconds": round(result.seconds, 4),
        "failures": [_failure(failure) for failure in result.failures],
        "limits": [{"kind": limit.kind, "message": limit.message} for limit in result.limits],
        "races": [{"first": a._asdict(), "second": b._asdict()} for a, b in result.races],
        "bound": result.bound and result.bound._asdict(),
        "trusted": list(result.trusted),
        "explored": result.explored and not (is_error and result.runs == 0),
        **({} if result.scenarios is None else _of_check(result)),
    }


def _of_check(result: Result) -> dict[str, object]:
    entry: dict[str, object] = {
        "scenarios": result.scenarios,
        "skipped": [s._asdict() for s in result.skipped],
    }
    if (matrix := result.matrix) is None:
        return entry
    return entry | {
        "calls": list(matrix.calls),
        "size": matrix.size,
        "unreached": [{"file": path, "line": number} for path, number in matrix.unreached],
        "matrix": [cell._asdict() for cell in matrix.cells],
        "causes": list(matrix.causes),
    }


def _failure(failure: Failure) -> dict[str, object]:
    own = own_state(failure)
    return {
        "kind": failure.kind,
        "message": failure.message,
        "explanation": list(raised.explanation) if (raised := failure.trace.raised) else [],
        "inputs": failure.inputs,
        "case": failure.case or None,
        "switches": failure.switches,
        "gil": failure.gil,
        "own_state": own and {"kind": own.kind, "fixture": own.fixture or None},
        "suspect": _suspect(failure),
        **({"scenario": asdict(failure.scenario)} if failure.scenario else {}),
    }


def plain_failure(message: str) -> dict[str, object]:
    """That of pytest's own run of a test, which has no schedule and no case."""
    is_assertion = message.startswith(("assert ", "AssertionError", "Failed"))
    kind = FailureKind.ASSERTION if is_assertion else FailureKind.EXCEPTION
    return _failure(Failure(kind, message, "", 0, Plan(), Trace()))


def _suspect(failure: Failure) -> dict[str, object] | None:
    from everypath.locate.clues import top_suspect  # a search that passes need not load it

    if (clue := top_suspect(failure)) is None:
        return None
    frame = clue.frame
    return {"name": frame.function, "file": frame.path, "line": frame.line, "reason": clue.reason}
