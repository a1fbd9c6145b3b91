"""Checkpoints: the state of each search of one command, as versioned JSON that holds no code."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from everypath.model.errors import EverypathError
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Effect, Options, encode_options, spelling
from everypath.model.races import SourcePlace
from everypath.search.failures.anchors import SavedFailure
from everypath.search.parallel.coordinator import Snapshot
from everypath.search.parallel.messages import PackedBranch, PackedPath, TreeAssumptions
from everypath.search.parallel.packing import pack_graph, unpack_graph
from everypath.search.storage.failures import (
    decode_failure,
    encode_failure,
    newer_model,
    upgrade_failure,
)
from everypath.search.tally import Counts
from everypath.system.atomic_write import write_file
from everypath.system.secrets.known import known, masked_name
from everypath.workers.manifest import VARIABLE_DIGITS, Manifest, this_system

FORMAT = "everypath checkpoint"
VERSION = 2


class CheckpointError(EverypathError):
    """A checkpoint cannot be read or written, or belongs to another search."""


@dataclass(frozen=True, slots=True)
class Saved:
    manifest: Manifest
    snapshot: Snapshot
    failures: tuple[SavedFailure, ...] = ()  # to be found again, and added to the snapshot
    is_outdated: bool = False  # another build made its tree, so the snapshot starts again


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

    def check(self, saved: Saved, manifest: Manifest) -> None:
        """Refuses to go on if the test's code has changed. Our own may have."""
        if difference := manifest.of_the_test().difference(saved.manifest.of_the_test()):
            raise self.refusal(difference)

    def put(self, target: str, manifest: Manifest, snapshot: Snapshot) -> None:
        self._searches[_portable(target)] = _encode(manifest, snapshot)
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
        if document.get("version") not in (1, VERSION):
            raise CheckpointError(
                f"the checkpoint {path} has version {document.get('version')}, and this everypath "
                f"reads up to version {VERSION}. Upgrade everypath, or remove it to start again."
            )
        contents: dict[str, Any] = document.get("contents", {})
        # A branch that went missing would turn into a false pass.
        if document.get("sha256") != _digest(_compact(contents)):
            raise CheckpointError(f"the checkpoint {path} is damaged. Remove it to start again.")
        if document["version"] == 1:
            searches = contents["searches"]
            failures = (f for each in searches.values() for f in each["failures"].values() if f)
            if newer := max(map(newer_model, failures), default=""):
                raise CheckpointError(f"the checkpoint {path} {newer}. Upgrade everypath.")
            contents["searches"] = {target: _upgrade(each) for target, each in searches.items()}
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


def _encode(manifest: Manifest, state: Snapshot) -> dict[str, object]:
    """Any build can read what is outside "tree", and only this one what is inside."""
    sets = {name: sorted(getattr(state.counts, name)) for name in ("trusted", "reached", "races")}
    return {
        "inventory": {key: part for key, part in asdict(manifest).items() if key != "roots"},
        "preloaded_modules": state.assumptions.preloaded_modules,
        "failures": [encode_failure(SavedFailure.of(f)) for f in state.failures.values() if f],
        "tree": {
            "counts": asdict(state.counts) | sets,
            "seconds": state.seconds,
            "units": state.units,
            "racy": sorted(state.assumptions.racy),
            "isolated": state.assumptions.isolated,
            "limits": list(map(astuple, state.limits)),
            "tree_limits": [[limit.kind, limit.message] for limit in state.tree_limits],
            "cut": state.cut,
            "given_up": state.given_up,
            "unconfirmed": [key for key, failure in state.failures.items() if not failure],
            "graph": state.graph and pack_graph(state.graph),
            "root": state.root,
            "branches": state.branches,
            "paths": [[*path[:3], list(path.backtrack.items())] for path in state.paths],
        },
    }


def _decode(saved: dict[str, Any]) -> Saved:
    manifest, tree = Manifest(**saved["inventory"]), saved["tree"]
    failures = tuple(map(decode_failure, saved["failures"]))
    assumptions = TreeAssumptions(preloaded_modules=tuple(saved["preloaded_modules"]))
    if tree is None or manifest.system["everypath"] != this_system()["everypath"]:
        return Saved(manifest, Snapshot(assumptions), failures, is_outdated=True)
    counts = tree["counts"]
    sets: dict[str, object] = {name: set(map(tuple, counts[name])) for name in ("reached", "races")}
    sets["trusted"] = set(counts["trusted"])
    sets["places"] = {site: SourcePlace(*place) for site, place in counts["places"].items()}
    snapshot = Snapshot(
        replace(assumptions, racy=frozenset(tree["racy"]), isolated=tree["isolated"]),
        tree["root"],
        tuple(
            PackedPath(name, parent, body, dict(pairs))
            for name, parent, body, pairs in tree["paths"]
        ),
        tuple(PackedBranch(*branch) for branch in tree["branches"]),
        tree["units"],
        Counts(**counts | sets),
        tree["seconds"],
        tuple(Limit(LimitKind(kind), *rest) for kind, *rest in tree["limits"]),
        tuple(Limit(LimitKind(kind), message) for kind, message in tree["tree_limits"]),
        tree["cut"],
        dict.fromkeys(tree["unconfirmed"]),
        tree["given_up"],
        tree["graph"] and unpack_graph(tree["graph"]),
    )
    return Saved(manifest, snapshot, failures)


def _upgrade(saved: dict[str, Any]) -> dict[str, object]:
    """From version 1. Its tree is left out."""
    manifest = saved["inventory"]
    variables = {name: digest[:VARIABLE_DIGITS] for name, digest in manifest["variables"].items()}
    return {
        "inventory": manifest | {"variables": variables},
        "preloaded_modules": saved["epoch"],
        "failures": [
            upgrade_failure(failure | {"signature": signature}, failure)
            for signature, failure in saved["failures"].items()
            if failure
        ],
        "tree": None,
    }
