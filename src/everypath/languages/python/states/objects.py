"""The state of one object between calls, and of all that those calls have done besides."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any

from everypath.languages.python.heap import guards, identity
from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.runtime import resources
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.states.describers import describers
from everypath.languages.python.states.locations import Locations
from everypath.languages.python.states.openings import Opening
from everypath.languages.python.states.surveys import Survey, _digest
from everypath.languages.python.states.walks import Walk


class ObjectSurvey(Survey):
    """Its key is empty if some of the state cannot be seen."""

    def __init__(self, run: Execution, opening: Opening, subject: object) -> None:
        Locations.__init__(self)
        self.run, self._opening, self.unordered = run, opening, set()
        self.keeps_names = self.keeps_targets = self._may_have_long_timers = True
        self.variables = "holding" if run.tracks_deaths else "live"
        self.looks, self._bags = {run.main: []}, {}
        self.key, self.has_opaque_parts = b"", False
        # What the object and the changed globals lead to, and whether that is all of it.
        self.objects: list[object] = []
        self.sees_all = False
        if not preexisting:  # in a fork for one run, the walk would go through the whole program
            return
        self._find_models()
        walk = Walk(self, describers, None)
        self.codes, self.objects = walk.codes, walk.met
        with suppress(Exception):  # any object that resists being described hides its state
            root = walk.one(subject)
            walk.finish()
            head = root, self._outside_threads(walk)
            walk.finish()
            self.sees_all = True
            self._check_watched_objects()
            if not resources.has_hidden_tables():
                self.key = _digest((head, walk.records))
        walk.survey = None  # a cycle would keep the objects alive

    def opaque(self, value: object) -> object:
        self.has_opaque_parts = True
        return self._opening.describe(value)

    def numbers(self) -> Iterator[tuple[int, int]]:
        """Each object's place and its number in the run. Its attributes have the negative place."""
        for place, each in enumerate(self.objects, 1):
            # To number the insides of a modelled object would count as using them.
            if id(type(each)) not in ATOMS and id(each) not in guards.inside:
                yield place, identity.object_number(each)
                if traits_of(each).has_attributes and id(each) not in guards.claimed:
                    yield -place, identity.namespace_number(each)

    def lasting_name(self, number: int, otherwise: Hashable) -> Hashable:
        """That of an object from before the run. None if nothing leads to the object."""
        if (found := self._name(number)) is None:
            return None
        name: Any = found[1]
        return name if type(name) is str or name[0] < 0 else otherwise
