"""Memory that a worker shares with the front end, which holds the plan of the run under way.

It outlives a crash, and costs a run no system call.
"""

import os
from dataclasses import fields
from mmap import mmap
from operator import attrgetter
from pickle import dumps, loads

from everypath.model.plans import Plan

_BYTES = 1 << 22
_HEADER = 4
_FIELDS = [field.name for field in fields(Plan) if field.name != "guide"]
_values = attrgetter(*_FIELDS)


class Recorder:
    def __init__(self, descriptor: int) -> None:
        """The file is the front end's, which opens it first."""
        if not os.fstat(descriptor).st_size:
            os.ftruncate(descriptor, _BYTES)
        self._memory = mmap(descriptor, _BYTES)

    def record(self, plan: Plan) -> None:
        body = dumps(_values(plan))  # much quicker than the plan itself
        if _HEADER + len(body) <= _BYTES:
            self._memory[_HEADER : _HEADER + len(body)] = body
            self._memory[:_HEADER] = len(body).to_bytes(_HEADER)

    def erase(self) -> None:
        self._memory[:_HEADER] = bytes(_HEADER)

    def take(self) -> Plan | None:
        """The plan of a run that began and never ended."""
        size = int.from_bytes(self._memory[:_HEADER])
        body = self._memory[_HEADER : _HEADER + size]
        self.erase()
        try:
            return Plan(**dict(zip(_FIELDS, loads(body), strict=True)))
        except Exception:  # there is none, or a crash wrote over it
            return None

    def close(self) -> None:
        self._memory.close()
