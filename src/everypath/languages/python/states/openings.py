"""What is known of hidden state that has not changed since threads were started.

A run is deterministic, so the way that it came to that moment stands for all that was there then.
"""

from _blake2 import blake2b
from functools import partial
from itertools import chain
from typing import Any
from weakref import ref

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import log
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.states.frames import Unseen
from everypath.model.runs import Run


class Opening:
    """The moment at which a thread that was alone starts another."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._steps, self._logged = len(run.steps), len(log)
        way = [step.thread for step in run.steps], run.choices
        self.way = blake2b(repr(way).encode(), digest_size=16).digest()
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
        if key not in objects or (number and self.has_changed(number)):
            raise Unseen
        return self.way, objects[key][0]
