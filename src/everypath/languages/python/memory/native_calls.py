"""The model for any C function or method that needs none of its own: what it is handed, it uses."""

from _csv import writer
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.memory import footprints, native_callbacks
from everypath.languages.python.memory.accesses import (
    Native,
    hooked,
    invoke,
    perform,
    save_for_undo,
    save_memory,
)
from everypath.languages.python.memory.footprints import (
    MEASURES,
    READS,
    READS_ATTRIBUTES,
    READS_DEEPLY,
    READS_ITEMS,
    STORES,
    WRITES,
    Locks,
    Use,
)
from everypath.languages.python.memory.iteration import SetWalk
from everypath.languages.python.memory.lent_sets import lending, may_hold_set
from everypath.languages.python.memory.operators import is_looked_into
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.memory.results import Receiving, passing_on
from everypath.languages.python.memory.set_order import in_order, is_set, iterated_places, joining
from everypath.languages.python.memory.stages import Staging, staged
from everypath.languages.python.runtime import current
from everypath.model.accesses import Access, Site

_CHANGED_BY_ANY_USE = (kinds.ITERATOR, kinds.GENERATOR, kinds.OPAQUE)
_DEEP = frozenset([READS_DEEPLY, READS_ITEMS, READS_ATTRIBUTES])


def taking(count: int, model: Any) -> Model:
    """A model for that many arguments. The real function says what is wrong with any others."""

    def checked(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != count:
            return function(*args, **kwargs)
        return model(site, function, *args)

    return checked


def calling_back(model: Model, *places: int | str) -> Model:
    """For C code that calls the arguments at these places, where no hook would see it."""

    def with_hooks(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        for at in places:
            if isinstance(at, str):
                if at in kwargs:
                    kwargs[at] = _callback(kwargs[at], site)
            elif at < len(args):
                args = (*args[:at], _callback(args[at], site), *args[at + 1 :])
        return model(site, function, *args, **kwargs)

    return with_hooks


def _callback(function: Any, site: Site) -> Any:
    if not callable(function) or hooked(function, site) is function:
        return function
    return Callback(function, site).call


class Callback:
    """Its method is what C code keeps in place of a built-in. A closure could not be pickled."""

    def __init__(self, function: Any, site: Site) -> None:
        self.function, self.site = function, site

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        return passing_on(hooked(self.function, self.site)(*args, **kwargs))


@dataclass(frozen=True, slots=True)
class Uses:
    """How a callable uses its own object, its first argument, and the others."""

    receiver: int = STORES
    first: int = READS
    rest: int = READS
    # It goes through its arguments in order, so a set's order matters.
    iterates: bool = False
    # It puts its arguments' items in a set.
    collects: bool = False
    # Its result may depend on something other than the program's own memory.
    outside: bool = False
    # It may change something that no access stands for, so a loop that calls it is no wait.
    hidden_effect: bool = False
    # What else it touches in the same step, such as a stream's file.
    besides: Sequence[Access] = ()
    # How far it is known to be one step.
    locks: Locks = Locks.NONE
    # If a reader can see its change of its first object half made: what the stages are.
    staging: Staging | None = None
    # Makes the call itself, once its step has come.
    invoker: Native = invoke

    def __call__(self, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self.outside:
            current.run.thread.outside_reads += 1
        if self.hidden_effect:
            current.run.thread.effects += 1
        uses: list[Use] = [(function.__self__, self.receiver)] if self.receiver else []
        how = self.first
        objects = []
        for value in (*args, *kwargs.values()) if kwargs else args:
            if how and id(type(value)) not in ATOMS:
                objects.append(value)
                if is_looked_into(value, how):
                    uses.append((value, how))
            how = self.rest
        calls_back = False
        if self.first in _DEEP:
            holder = native_callbacks.holder_of(function)
            if calls_back := bool(objects or holder is not None):
                uses += native_callbacks.reached(holder, self._may_call(function, args, objects))
        call = self.invoker
        if self.collects or (self.iterates and any(map(is_set, args))):
            call = partial(self._with_sets, site)
        elif self.first > MEASURES and self.locks < Locks.EACH and any(map(may_hold_set, args)):
            call = partial(lending, site, call)
        if calls_back and (tables := [v for v in objects if issubclass(type(v), defaultdict)]):
            list(map(save_for_undo, tables))
            call = partial(native_callbacks.filling, site + "<default>", tables, call)
        for value, how in uses:
            if how == WRITES or (
                id(value) in preexisting and traits_of(value).kind in _CHANGED_BY_ANY_USE
            ):
                save_memory(value) if traits_of(value).behind else save_for_undo(value)
        if not live.watching:
            return call(function, args, kwargs)
        if calls_back:
            how = READS_ATTRIBUTES if self.first == READS_ATTRIBUTES else READS_DEEPLY
            with Receiving(site, how, min(self.locks, Locks.EACH)):
                return self._perform(site, uses, call, function, args, kwargs)
        if not (uses or self.besides):
            return call(function, args, kwargs)
        shown = uses[0][0] if uses else None
        if self.staging and site in live.slow:
            call = staged(site, shown, self.staging, call)
        arguments = shown, uses, self.locks, self.besides
        return perform(site, footprints.using, arguments, call, (function, args, kwargs))

    def _perform(self, site: Site, uses: list[Use], call: Native, *parts: Any) -> Any:
        if not (uses or self.besides):
            return call(*parts)
        arguments = uses[0][0] if uses else None, uses, self.locks, self.besides
        return perform(site, footprints.using, arguments, call, parts)

    def _may_call(self, function: Any, args: tuple[Any, ...], objects: list[Any]) -> list[Any]:
        """A constructor only keeps a callback, and what is compared or pickled is not called."""
        if self.locks >= Locks.EACH or issubclass(type(function), type) or function is writer:
            return []
        if self.first == READS_ATTRIBUTES and args:
            return [each for each in objects if each is not args[0]]
        return objects

    def touching(self, besides: Sequence[Access]) -> "Uses":
        """A copy for one call that reaches outside. `dataclasses.replace` would be observed."""
        copy = object.__new__(Uses)
        for name in Uses.__slots__:
            object.__setattr__(copy, name, getattr(self, name))
        object.__setattr__(copy, "outside", True)
        object.__setattr__(copy, "besides", besides)
        return copy

    def _with_sets(
        self, site: Site, function: Native, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if self.collects:
            args = tuple(map(joining, args))
        else:
            ordered = list(args)
            for at in iterated_places(function, len(args)):
                if (members := in_order(args[at])) is not args[at]:
                    ordered[at] = SetWalk(args[at], site) if self.first == MEASURES else members
            args = tuple(ordered)
        return invoke(function, args, kwargs)


STORING = Uses(first=STORES, rest=STORES)
READING = Uses(iterates=True, locks=Locks.ALL)
CHANGING_FIRST = Uses(first=WRITES, rest=STORES, locks=Locks.ALL)
LAZY = Uses(first=MEASURES, rest=MEASURES, iterates=True, locks=Locks.OWN)
UNKNOWN = Uses(first=READS_DEEPLY, rest=READS_DEEPLY)
# As `repr` and `==` do.
INSPECTING = Uses(first=READS_DEEPLY, rest=READS_DEEPLY, locks=Locks.EACH)
OPAQUE = Uses(WRITES, READS_DEEPLY, READS_DEEPLY, locks=Locks.OWN)
