"""Checks the flags that say where a search runs."""

import os
import re
from collections.abc import Collection
from typing import Any

from everypath.model.options import FlagError
from everypath.workers.placement import LOCAL_CLUSTER, Placement, cores

MAX_JOBS = 4096


def make_placement(
    jobs: int | str | None = None,
    cluster: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    send: object = (),
) -> Placement:
    if jobs == "auto":
        jobs = None if cluster else cores()
    elif isinstance(jobs, str) and jobs.isdecimal() and len(jobs) < 9:
        jobs = int(jobs)
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= MAX_JOBS):
        raise FlagError("jobs", f"must be auto, or a whole number from 1 to {MAX_JOBS:,}")
    if cluster is not None and not (isinstance(cluster, str) and _is_address(cluster)):
        raise FlagError("cluster", "must be local, or an address such as tls://scheduler:8786")
    if checkpoint is not None and not (isinstance(checkpoint, str | os.PathLike) and checkpoint):
        raise FlagError("checkpoint", "must be the path of a file")
    path = None if checkpoint is None else os.fspath(checkpoint)
    return Placement(jobs, cluster, path, _to_send(send, is_used=cluster is not None))


def _to_send(send: object, *, is_used: bool) -> tuple[str, ...]:
    given: Collection[Any] = send if isinstance(send, list | tuple | set | frozenset) else [send]
    if not all(isinstance(each, str | os.PathLike) and each for each in given):
        raise FlagError("send", "takes the name of a variable, or a path")
    names = tuple(map(os.fsdecode, given))
    for name in names if is_used else ():
        if name.isidentifier() or name in os.environ or os.path.exists(name):
            continue
        if "=" in name:  # what follows may be a secret, so it is not repeated
            raise FlagError("send", "takes the name of a variable, without its value")
        raise FlagError("send", f"names {name}, which is neither a variable nor a file")
    return names


def _is_address(text: str) -> bool:
    found = re.fullmatch(r"\S+:([0-9]{1,5})", text)
    return text == LOCAL_CLUSTER or (found is not None and 0 < int(found[1]) < 1 << 16)
