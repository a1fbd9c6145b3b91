"""Saved cases: a failing run as versioned JSON, which holds data and never code."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from everypath.model.errors import CaseError
from everypath.model.options import Options, decode_options, encode_options
from everypath.model.plans import FIRST_MODEL, Plan, Policy, Redraw
from everypath.model.results import Failure
from everypath.model.runs import Pair
from everypath.model.targets import Target
from everypath.model.terms import Value
from everypath.search.storage.values import decode_value, encode_value
from everypath.system.atomic_write import write_file
from everypath.system.secrets.known import known, masked_name
from everypath.system.secrets.references import Referring, referring, resolved

FORMAT = "everypath case"
VERSION = 1
MODEL = 2  # which steps a guide counts; a case that does not say has the first
FOLDER = Path(".everypath", "cases")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Case:
    target: Target
    options: Options
    plan: Plan
    signature: str
    message: str
    race: Pair | None = None
    directory: str = "."  # where the test ran; the target's paths are relative to it
    hash_seed: int | None = None  # PYTHONHASHSEED, where it is known
    is_stray: bool = False  # it was read from a file outside any folder of cases


def case_of(
    failure: Failure, target: Target, options: Options, directory: str, hash_seed: int | None
) -> Case:
    facts = failure.plan, failure.signature, failure.message, failure.race
    return Case(target, options, *facts, directory, hash_seed)


def own_hash_seed() -> int | None:
    """That of this process and its forks, if it is known."""
    setting = os.environ.get("PYTHONHASHSEED", "")
    return int(setting) if setting.isdecimal() else None


def save(case: Case) -> Path:
    """Write the case under its directory. The same failing run always gets the same name."""
    document = _encode(case)
    identity = json.dumps([document[key] for key in ("target", "options", "plan", "hash_seed")])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    file = Path(case.target.path)
    stem = file.name.rpartition(".")[2] if case.target.is_class else file.stem
    name = masked_name(case.target.name).rpartition("::")[2] or stem
    label = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")
    path = Path(case.directory, FOLDER, f"{label[:60] or 'case'}-{digest}.json")
    fields = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    write_file(path, ("{\n" + ",\n".join(fields) + "\n}\n").encode())
    _keep_from_git(path.parents[1])
    return path


def _keep_from_git(folder: Path) -> None:
    with suppress(OSError), open(folder / ".gitignore", "x") as file:
        file.write("# Written by everypath.\n*\n")


def with_saved(failure: Failure, case: Case, start: str | Path) -> Failure:
    """The failure with the path of its case from `start`, or with why that cannot be written."""
    try:
        return replace(failure, case=os.path.relpath(save(case), start))
    except OSError as error:
        return replace(failure, unsaved=f"{FOLDER} cannot be written ({error.strerror})")


def load(path: Path) -> Case:
    try:
        case = loads(path.read_bytes())
    except OSError as error:
        raise CaseError(f"the case cannot be read: {error.strerror}.") from None
    is_stray = Path(os.path.abspath(path)).parent.parts[-2:] != FOLDER.parts
    return replace(case, directory=_find_directory(case, path), is_stray=is_stray)


def dumps(case: Case) -> str:
    return json.dumps(_encode(case), separators=(",", ":"))


def loads(text: bytes) -> Case:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise CaseError("this is not a case: it is not JSON, or it was cut short.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise CaseError("this is not a case that everypath saved.")
    try:
        if _typed(document["version"], int) > VERSION:
            raise CaseError(
                f"this case has version {document['version']}, and this everypath reads up to "
                f"version {VERSION}. Upgrade everypath, or explore the test again."
            )
        return _decode(document)
    except KeyError as error:
        raise CaseError(f"this case is damaged: it has no {error}.") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise CaseError(f"this case is damaged: {error}.") from None


def _find_directory(case: Case, path: Path) -> str:
    """The project may have been moved with its cases, or the case copied out of it."""
    folder = Path(os.path.abspath(path)).parent
    candidates = [Path(case.directory), Path.cwd()]
    if folder.parts[-2:] == FOLDER.parts:
        candidates.insert(0, folder.parent.parent)
    target = case.target
    mark = next(iter(target.import_path), ".").removesuffix("*") if target.is_class else target.path
    found = (c for c in candidates if os.path.isdir(c) and os.path.exists(c / mark))
    return str(next(found, Path.cwd()))


def _encode(case: Case) -> dict[str, object]:
    def portable(path: str) -> str:
        inside = Path(path).is_relative_to(case.directory)
        return os.path.relpath(path, case.directory) if inside else path

    target = replace(
        case.target,
        path=portable(case.target.path),
        import_path=tuple(map(portable, case.target.import_path)),
        others=tuple(map(portable, case.target.others)),
    )
    arguments = list(map(_encode_value, target.arguments))
    return {
        "format": FORMAT,
        "version": VERSION,
        "model": MODEL,
        "target": asdict(target) | {"name": _encode_name(target.name), "arguments": arguments},
        "directory": case.directory,
        "hash_seed": case.hash_seed,
        "options": encode_options(case.options),
        "failure": {"message": case.message, "signature": case.signature, "race": case.race},
        "plan": {
            "inputs": {name: _encode_value(value) for name, value in case.plan.inputs.items()},
            "choices": list(case.plan.choices),
            "seed": case.plan.seed,
            "guide": list(case.plan.schedule),
            "racy": sorted(case.plan.racy),
            **_encode_steering(case.plan),
        },
    }


def _encode_name(name: str) -> object:
    return name if masked_name(name) == name else _encode_value(name)


def _encode_value(value: Value) -> object:
    return encode_value(referring(value, known.mask))


def _encode_steering(plan: Plan) -> dict[str, object]:
    """A run that crashed its process left no guide, so its case keeps the plan as it was."""
    steering: dict[str, object] = {}
    if plan.prefix:
        steering |= {"schedule": list(plan.prefix), "asleep": plan.asleep}
    if policy := plan.policy:
        steering["policy"] = [
            policy.seed,
            policy.redraw.name,
            sorted(policy.demote_at),
            policy.hold,
        ]
    return steering


def _decode_policy(saved: object) -> Policy | None:
    if saved is None:
        return None
    seed, redraw, demote_at, hold = _typed(saved, list)
    points = frozenset(_each(demote_at, int))
    return Policy(_typed(seed, int), Redraw[redraw], points, _optional(hold, str))


def _decode(document: dict[str, Any]) -> Case:
    target, options, failure, plan = (
        _typed(document[key], dict) for key in ("target", "options", "failure", "plan")
    )
    race = None
    if failure["race"] is not None:
        first, second = _counts(failure["race"])
        race = first, second
    racy = frozenset(_each(plan["racy"], str))
    return Case(
        Target(
            _typed(target["language"], str),
            _typed(target["path"], str),
            _typed(_resolved(target["name"]), str),
            _texts(list(map(_resolved, _typed(target["arguments"], list)))),
            _texts(target["import_path"]),
            _texts(target.get("others", [])),
        ),
        decode_options(options),
        Plan(
            prefix=_counts(plan.get("schedule", [])),
            asleep=_typed(plan.get("asleep", 0), int),
            policy=_decode_policy(plan.get("policy")),
            schedule=_each(plan["guide"], str),
            choices=_counts(plan["choices"]),
            inputs={
                name: decode_value(value) for name, value in _typed(plan["inputs"], dict).items()
            },
            racy=racy if "model" in document else racy | {FIRST_MODEL},
            seed=_typed(plan["seed"], int),
        ),
        _typed(failure["signature"], str),
        _typed(failure["message"], str),
        race,
        _typed(document["directory"], str),
        _optional(document["hash_seed"], int),
    )


def _resolved(value: object) -> object:
    return resolved(Referring.of(value)) if isinstance(value, dict) else value


def _texts(values: object) -> tuple[str, ...]:
    """Those that the system is to be given, as paths or arguments."""
    texts = _each(values, str)
    if any(b"\0" in os.fsencode(text) for text in texts):
        raise ValueError("a path or an argument holds a null character")
    return texts


def _counts(values: object) -> tuple[int, ...]:
    counts = _each(values, int)
    if strange := [count for count in counts if not 0 <= count < 1 << 31]:
        raise ValueError(f"{strange[0]} cannot be the number of a thread, a step or a choice")
    return counts


def _typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} should be of type {kind.__name__}")
    return value


def _optional(value: object, kind: type[T]) -> T | None:
    return None if value is None else _typed(value, kind)


def _each(values: object, kind: type[T]) -> tuple[T, ...]:
    return tuple(_typed(value, kind) for value in _typed(values, list))
