"""What is known of hidden state that has not changed since threads were started.

A run is deterministic, so the way that it came to that moment stands for all that was there then.
"""

from _blake2 import blake2b
from _random import Random
from array import array
from functools import partial
from itertools import chain
from typing import Any
from weakref import ref

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import log
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.runtime.resources import plain_tables
from everypath.languages.python.states.frames import Unseen
from everypath.model.runs import Run


class Opening:
    """The moment at which a thread that was alone starts another."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._steps, self._logged = len(run.steps), len(log)
        way = [step.thread for step in run.steps], run.choices
        self.way = blake2b(repr(way).encode(), digest_size=16).digest()
        self.tables = plain_tables("settled")
        # By id: the objects of C's that the program could reach, each with its place among them.
        self._objects: dict[int, tuple[int, object]] = {}
        self.is_over = False

    def has_changed(self, owner: int) -> bool:
        steps = self._run.steps[self._steps :]
        accesses = chain(log[self._logged :], *[step.accesses for step in steps])
        return any(access[0] == owner and access[2] for access in accesses)

    def describe(self, value: Any) -> object:
        """An object whose contents cannot be seen."""
        objects, key = self._objects, id(value)
        if not self.is_over and key not in objects:
            # It must die when it would have, if the program can tell.
            is_weak = traits_of(value).weak
            objects[key] = len(objects), ref(value, partial(objects.pop, key)) if is_weak else value
        number = identity.object_numbers.get(id(identity.memory_owner(value)))
        if key not in objects:
            raise Unseen
        is_changed = number and self.has_changed(number)
        return self.way, objects[key][0], _contents(value) if is_changed else None


def _contents(value: Any) -> object:
    """All that can change in a generator of random numbers, or in a buffer or a view of one."""
    traits = traits_of(value)
    if traits.base is Random:
        return Random.getstate(value)
    if traits.base in (array, memoryview) or traits.is_array:
        with memoryview(value) as view:
            if "O" not in view.format:  # which would be addresses
                return view.format, view.shape, view.strides, view.readonly, view.tobytes()
    raise Unseen
