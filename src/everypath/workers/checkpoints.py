"""Checkpoints: the state of each search of one command, as versioned JSON that holds no code."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from everypath.model.errors import EverypathError
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Effect, Options, encode_options, spelling
from everypath.model.plans import FIRST_MODEL, Plan
from everypath.model.results import Failure
from everypath.model.runs import FailureKind
from everypath.model.traces import Trace
from everypath.search.parallel.coordinator import Snapshot
from everypath.search.parallel.messages import PackedBranch, PackedPath, TreeAssumptions
from everypath.search.parallel.packing import pack_inputs, unpack_inputs
from everypath.search.storage.cases import MODEL
from everypath.search.tally import Counts
from everypath.system.atomic_write import write_file
from everypath.system.secrets.known import known, masked_name
from everypath.workers.manifest import VARIABLE_DIGITS, Manifest

FORMAT = "everypath checkpoint"
VERSION = 1


class CheckpointError(EverypathError):
    """A checkpoint cannot be read or written, or belongs to another search."""


@dataclass(frozen=True, slots=True)
class Saved:
    manifest: Manifest
    snapshot: Snapshot  # its failures have no traces


def describe_command(
    targets: Sequence[str],
    options: Options,
    arguments: Sequence[str],
    import_path: Sequence[str],
    hash_seed: int | None,
) -> dict[str, object]:
    """All that a later command must repeat, under the names that a person would look for."""
    flags = encode_options(options, *set(Effect) - {Effect.BUDGET})
    return {
        "the targets": sorted(set(map(_portable, targets))),
        **{spelling(name): value for name, value in flags.items()},
        "--cover": options.covers,
        "--pythonpath": list(map(_portable, import_path)),
        "the program arguments": [known.mask().text(each) for each in arguments],
        "PYTHONHASHSEED": hash_seed,
    }


class Checkpoint:
    def __init__(self, path: str, command: dict[str, object]) -> None:
        """Reads the file if it exists, and makes sure that it can be written."""
        self._path = Path(path)
        self._command = json.loads(json.dumps(command))
        self._searches: dict[str, Any] = {}
        if (contents := self._read()) and contents["searches"]:
            self._searches = {masked_name(key): each for key, each in contents["searches"].items()}
            for name, now in self._command.items():
                then = ({"--cover": False} | contents["command"]).get(name, now)
                if then != now and (then := known.mask().data(then)) != now:
                    raise self.refusal(
                        f"it has {name} as {json.dumps(then)}, not {json.dumps(now)}"
                    )
        self._write()

    def refusal(self, reason: str) -> CheckpointError:
        return CheckpointError(
            f"the checkpoint {self._path} is for another search: {reason}. "
            "Remove it to start again."
        )

    def get(self, target: str) -> Saved | None:
        saved = self._searches.get(_portable(target))
        return None if saved is None else _decode(saved)

    def resume(self, saved: Saved, manifest: Manifest) -> Snapshot:
        """Where to go on from, if the test's code is still the same. Our own may have changed."""
        if difference := manifest.of_the_test().difference(saved.manifest.of_the_test()):
            raise self.refusal(difference)
        is_our_own = manifest.system == saved.manifest.system
        return saved.snapshot if is_our_own else replace(saved.snapshot, inherited=True)

    def put(self, target: str, saved: Saved) -> None:
        self._searches[_portable(target)] = _encode(saved)
        self._write()

    def _read(self) -> dict[str, Any] | None:
        path = self._path
        if os.path.exists(path) and not os.path.isfile(path):
            raise CheckpointError(f"the checkpoint {path} is not a file.")
        try:
            text = path.read_bytes()
            document = json.loads(text) if text else None
        except FileNotFoundError:
            return None
        except OSError as error:
            raise CheckpointError(
                f"the checkpoint {path} cannot be read: {error.strerror}."
            ) from None
        except (ValueError, RecursionError):
            raise CheckpointError(f"{path} is not a checkpoint, or it was cut short.") from None
        if not text:
            return None
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise CheckpointError(f"{path} is not a checkpoint that everypath wrote.")
        if document.get("version") != VERSION:
            raise CheckpointError(
                f"the checkpoint {path} has version {document.get('version')}, and this everypath "
                f"reads version {VERSION}. Upgrade everypath, or remove it to start again."
            )
        contents: dict[str, Any] = document.get("contents", {})
        # A branch that went missing would turn into a false pass.
        if document.get("sha256") != _digest(_compact(contents)):
            raise CheckpointError(f"the checkpoint {path} is damaged. Remove it to start again.")
        return contents

    def _write(self) -> None:
        contents = _compact({"command": self._command, "searches": self._searches})
        head = json.dumps({"format": FORMAT, "version": VERSION, "sha256": _digest(contents)})
        text = f'{head.removesuffix("}")},\n "contents": {contents}}}\n'
        try:
            write_file(self._path, text.encode(), durable=True)
        except OSError as error:
            problem = f"the checkpoint {self._path} cannot be written: {error.strerror}."
            raise CheckpointError(problem) from None


def _portable(target: str) -> str:
    path, colons, name = target.partition("::")
    return masked_name(os.path.relpath(path or ".") + colons + name)


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _encode(saved: Saved) -> dict[str, object]:
    state, assumptions = saved.snapshot, saved.snapshot.assumptions
    sets = {"trusted": sorted(state.counts.trusted), "reached": sorted(state.counts.reached)}
    return {
        "inventory": {key: part for key, part in asdict(saved.manifest).items() if key != "roots"},
        "counts": asdict(state.counts) | sets,
        "seconds": state.seconds,
        "units": state.units,
        "racy": sorted(assumptions.racy),
        "epoch": assumptions.preloaded_modules,
        "isolated": assumptions.isolated,
        "limits": [[limit.kind, limit.message] for limit in state.limits],
        "tree_limits": [[limit.kind, limit.message] for limit in state.tree_limits],
        "cut": state.cut,
        "given_up": state.given_up,
        "inherited": state.inherited,
        "failures": {key: seen and _encode_failure(seen) for key, seen in state.failures.items()},
        "root": state.root,
        "shoots": state.branches,
        "stems": [[*path[:3], list(path.backtrack.items())] for path in state.paths],
    }


def _decode(saved: dict[str, Any]) -> Saved:
    reached = saved["counts"].get("reached", ())
    sets = {"trusted": set(saved["counts"]["trusted"]), "reached": set(map(tuple, reached))}
    snapshot = Snapshot(
        TreeAssumptions(frozenset(saved["racy"]), tuple(saved["epoch"]), saved["isolated"]),
        saved["root"],
        tuple(
            PackedPath(name, parent, body, dict(pairs))
            for name, parent, body, pairs in saved["stems"]
        ),
        tuple(PackedBranch(*branch) for branch in saved["shoots"]),
        saved["units"],
        Counts(**saved["counts"] | sets),
        saved["seconds"],
        tuple(Limit(LimitKind(kind), message) for kind, message in saved["limits"]),
        tuple(Limit(LimitKind(kind), message) for kind, message in saved["tree_limits"]),
        saved["cut"],
        {key: seen and _decode_failure(key, seen) for key, seen in saved["failures"].items()},
        saved["given_up"],
        saved.get("inherited", False),
    )
    manifest = Manifest(**saved["inventory"])
    variables = {name: digest[:VARIABLE_DIGITS] for name, digest in manifest.variables.items()}
    return Saved(replace(manifest, variables=variables), snapshot)


def _encode_failure(failure: Failure) -> dict[str, object]:
    plan = failure.plan
    return {
        "model": MODEL,
        "kind": failure.kind,
        "message": failure.message,
        "race": failure.race,
        "guide": plan.schedule,
        "choices": plan.choices,
        "inputs": pack_inputs(plan.inputs),
        "racy": sorted(plan.racy),
        "seed": plan.seed,
    }


def _decode_failure(signature: str, saved: dict[str, Any]) -> Failure:
    plan = Plan(
        schedule=tuple(saved["guide"]),
        choices=tuple(saved["choices"]),
        inputs=unpack_inputs(saved["inputs"]),
        racy=frozenset(saved["racy"] if "model" in saved else [*saved["racy"], FIRST_MODEL]),
        seed=saved["seed"],
    )
    race = saved["race"] and tuple(saved["race"])
    return Failure(FailureKind(saved["kind"]), saved["message"], signature, 0, plan, Trace(), race)
