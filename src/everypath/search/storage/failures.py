"""A saved failure as JSON, for cases and checkpoints, and its upgrade from version 1.

Decoding raises `KeyError`, `TypeError`, `ValueError` or `OverflowError` if the data is damaged.
"""

from typing import Any, TypeVar

from everypath.model.plans import Plan, Policy, Redraw
from everypath.search.failures.anchors import Anchor, SavedFailure
from everypath.search.storage.values import decode_value, encode_value
from everypath.system.secrets.known import known
from everypath.system.secrets.references import referring

T = TypeVar("T")

# Version 1 numbered the sets of steps that a schedule could count. This was the last.
_LAST_MODEL = 2


def encode_failure(saved: SavedFailure) -> dict[str, object]:
    plan = saved.plan
    hint: dict[str, object] = {"schedule": plan.schedule, "racy": sorted(plan.racy)}
    # A run that crashed its process left no schedule, so its plan is kept as it was.
    if plan.prefix:
        hint |= {"prefix": plan.prefix, "asleep": plan.asleep}
    if policy := plan.policy:
        hint["policy"] = [policy.seed, policy.redraw.name, sorted(policy.demote_at), policy.hold]
    return {
        "failure": {"message": saved.message, "signature": saved.signature, "origin": saved.origin},
        "inputs": {name: encode_value(referring(v, known.mask)) for name, v in plan.inputs.items()},
        "choices": plan.choices,
        "seed": plan.seed,
        "orderings": [anchor._asdict() for anchor in saved.anchors],
        "hint": hint | {"race": saved.race},
    }


def decode_failure(stored: dict[str, Any]) -> SavedFailure:
    failure, inputs, hint = (typed(stored[key], dict) for key in ("failure", "inputs", "hint"))
    race = None
    if hint["race"] is not None:
        first, second = _counts(hint["race"])
        race = first, second
    return SavedFailure(
        Plan(
            prefix=_counts(hint.get("prefix", [])),
            asleep=typed(hint.get("asleep", 0), int),
            policy=_decode_policy(hint.get("policy")),
            schedule=each(hint["schedule"], str),
            choices=_counts(stored["choices"]),
            inputs={name: decode_value(value) for name, value in inputs.items()},
            racy=frozenset(each(hint["racy"], str)),
            seed=typed(stored["seed"], int),
        ),
        typed(failure["signature"], str),
        typed(failure["message"], str),
        race,
        tuple(map(_decode_anchor, each(stored["orderings"], dict))),
        each(failure["origin"], str),
    )


def upgrade_failure(failure: dict[str, Any], plan: dict[str, Any]) -> dict[str, Any]:
    """From the two parts of version 1. It had no anchors, so only the hint leads to the run."""
    return {
        "failure": {"message": failure["message"], "signature": failure["signature"], "origin": []},
        **{key: plan[key] for key in ("inputs", "choices", "seed")},
        "orderings": [],
        "hint": {
            **{key: plan[key] for key in ("racy", "asleep", "policy") if key in plan},
            "schedule": plan["guide"],
            "prefix": plan.get("schedule", []),
            "race": failure["race"],
        },
    }


def newer_model(stored: dict[str, Any]) -> str:
    """Says so if the data is for steps that no release up to this one has taken."""
    model = typed(stored.get("model", 1), int)
    return f"has model {model}, which this everypath does not know" * (model > _LAST_MODEL)


def typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} should be of type {kind.__name__}")
    return value


def optional(value: object, kind: type[T]) -> T | None:
    return None if value is None else typed(value, kind)


def each(values: object, kind: type[T]) -> tuple[T, ...]:
    items = values if isinstance(values, tuple) else typed(values, list)
    return tuple(typed(value, kind) for value in items)


def _decode_anchor(stored: dict[str, Any]) -> Anchor:
    thread, function, source, action = (typed(stored[key], str) for key in Anchor._fields[:4])
    return Anchor(thread, function, source, action, typed(stored["occurrence"], int))


def _decode_policy(stored: object) -> Policy | None:
    if stored is None:
        return None
    seed, redraw, demote_at, hold = typed(stored, list)
    points = frozenset(each(demote_at, int))
    return Policy(typed(seed, int), Redraw[redraw], points, optional(hold, str))


def _counts(values: object) -> tuple[int, ...]:
    counts = each(values, int)
    if strange := [count for count in counts if not 0 <= count < 1 << 31]:
        raise ValueError(f"{strange[0]} cannot be the number of a thread, a step or a choice")
    return counts
