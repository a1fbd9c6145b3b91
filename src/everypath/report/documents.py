"""Results as the JSON document that scripts read."""

import json
from collections.abc import Sequence

from everypath.model.results import Failure, Result, Verdict


def to_json(results: Sequence[Result]) -> str:
    return json.dumps({"results": [_result(result) for result in results]}, indent=2)


def _result(result: Result) -> dict[str, object]:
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
        "bound": result.bound and result.bound._asdict(),
        "trusted": list(result.trusted),
        "explored": result.explored and not (is_error and result.runs == 0),
    }


def _failure(failure: Failure) -> dict[str, object]:
    return {
        "kind": failure.kind,
        "message": failure.message,
        "inputs": failure.inputs,
        "case": failure.case or None,
        "switches": failure.switches,
        "suspect": _suspect(failure),
    }


def _suspect(failure: Failure) -> dict[str, object] | None:
    from everypath.locate.clues import top_suspect  # a search that passes need not load it

    if (clue := top_suspect(failure)) is None:
        return None
    frame = clue.frame
    return {"name": frame.function, "file": frame.path, "line": frame.line, "reason": clue.reason}
