"""Saved cases: a failing run as versioned JSON, which holds data and never code."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from everypath.model.call_texts import statement_of
from everypath.model.errors import CaseError
from everypath.model.options import Options, decode_options, encode_options
from everypath.model.results import Failure
from everypath.model.scenarios import Scenario
from everypath.model.targets import Target
from everypath.search.failures.anchors import SavedFailure
from everypath.search.storage.failures import (
    decode_failure,
    each,
    encode_failure,
    newer_model,
    optional,
    typed,
    upgrade_failure,
)
from everypath.search.storage.values import encode_value
from everypath.system.atomic_write import write_file
from everypath.system.secrets.known import known, masked_name
from everypath.system.secrets.references import Referring, referring, resolved

FORMAT = "everypath case"
VERSION = 2
FOLDER = Path(".everypath", "cases")


@dataclass(frozen=True, slots=True)
class Case:
    target: Target
    options: Options
    failure: SavedFailure
    directory: str = "."  # where the test ran; the target's paths are relative to it
    hash_seed: int | None = None  # PYTHONHASHSEED, where it is known
    is_foreign: bool = False  # it was read from a file outside any folder of cases


def case_of(
    failure: Failure, target: Target, options: Options, directory: str, hash_seed: int | None
) -> Case:
    target = replace(target, scenarios=failure.scenario)
    return Case(target, options, SavedFailure.of(failure), directory, hash_seed)


def own_hash_seed() -> int | None:
    """That of this process and its forks, if it is known."""
    setting = os.environ.get("PYTHONHASHSEED", "")
    return int(setting) if setting.isdecimal() else None


def save(case: Case) -> Path:
    """Write the case under its directory. The same failing run always gets the same name."""
    document = _encode(case)
    identity = json.dumps(document | {"directory": None, "failure": None})
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    file = Path(case.target.path)
    stem = file.name.rpartition(".")[2] if case.target.is_class else file.stem
    stem = masked_name(case.target.path) if case.target.is_dotted else stem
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
    is_foreign = Path(os.path.abspath(path)).parent.parts[-2:] != FOLDER.parts
    return replace(case, directory=_find_directory(case, path), is_foreign=is_foreign)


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
        newer = newer_model(document)
        if (version := typed(document["version"], int)) > VERSION:
            newer = f"has version {version}, and this everypath reads up to version {VERSION}"
        if newer:
            raise CaseError(f"this case {newer}. Upgrade everypath, or explore the test again.")
        if version < VERSION:
            document |= upgrade_failure(document["failure"], document["plan"])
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
    mark = "." if target.is_dotted else mark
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
    arguments = list(map(_encode_text, target.arguments))
    described = asdict(target) | {"name": _encode_name(target.name), "arguments": arguments}
    if target.is_dotted:
        described["path"] = _encode_name(case.target.path)
    scenario = described.pop("scenarios")
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": described,
        **({"scenario": scenario} if scenario else {}),
        "directory": case.directory,
        "hash_seed": case.hash_seed,
        "options": encode_options(case.options),
        **encode_failure(case.failure),
    }


def _encode_name(name: str) -> object:
    return name if masked_name(name) == name else _encode_text(name)


def _encode_text(text: str) -> object:
    return encode_value(referring(text, known.mask))


def _decode(document: dict[str, Any]) -> Case:
    target = typed(document["target"], dict)
    return Case(
        Target(
            typed(target["language"], str),
            typed(_resolved(target["path"]), str),
            typed(_resolved(target["name"]), str),
            _texts(list(map(_resolved, typed(target["arguments"], list)))),
            _texts(target["import_path"]),
            _texts(target.get("others", [])),
            _decode_scenario(document["scenario"]) if "scenario" in document else None,
        ),
        decode_options(typed(document["options"], dict)),
        decode_failure(document),
        typed(document["directory"], str),
        _hash_seed(document["hash_seed"]),
    )


def _decode_scenario(stored: object) -> Scenario:
    parts = typed(stored, dict)
    threads = tuple(each(own, str) for own in typed(parts["threads"], list))
    scenario = Scenario(each(parts["first"], str), threads, each(parts["last"], str))
    for call in scenario.calls:
        statement_of(call)  # which refuses code
    return scenario


def _resolved(value: object) -> object:
    return resolved(Referring.of(value)) if isinstance(value, dict) else value


def _texts(values: object) -> tuple[str, ...]:
    """Those that the system is to be given, as paths or arguments."""
    texts = each(values, str)
    if any(b"\0" in os.fsencode(text) for text in texts):
        raise ValueError("a path or an argument holds a null character")
    return texts


def _hash_seed(stored: object) -> int | None:
    if (seed := optional(stored, int)) is not None and not 0 <= seed < 1 << 32:
        raise ValueError(f"{seed} cannot be a hash seed")
    return seed
