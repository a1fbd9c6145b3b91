"""The model for any C function or method that needs none of its own: what it is handed, it uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.memory import footprints
from everypath.languages.python.memory.accesses import (
    Native,
    hooked,
    invoke,
    note_if_foreign,
    perform,
    save_for_undo,
)
from everypath.languages.python.memory.footprints import MEASURES, READS, STORES, WRITES, Use
from everypath.languages.python.memory.iteration import SetWalk
from everypath.languages.python.memory.operators import is_looked_into
from everypath.languages.python.memory.registry import Model
from everypath.languages.python.memory.set_order import in_order, is_set, iterated_places, joining
from everypath.languages.python.runtime import current
from everypath.model.accesses import Access, Site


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
    return lambda *args, **kwargs: hooked(function, site)(*args, **kwargs)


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
    # Makes the call itself, once its step has come.
    invoker: Native = invoke

    def __call__(self, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self.outside:
            current.run.thread.outside_reads += 1
        if self.hidden_effect:
            current.run.thread.effects += 1
        uses: list[Use] = [(function.__self__, self.receiver)] if self.receiver else []
        how = self.first
        for value in (*args, *kwargs.values()) if kwargs else args:
            if how and id(type(value)) not in ATOMS and is_looked_into(value, how):
                uses.append((value, how))
            how = self.rest
        call = self.invoker
        if self.collects or (self.iterates and any(map(is_set, args))):
            call = partial(self._with_sets, site)
        for value, how in uses:
            if id(value) in preexisting and (
                how == WRITES or traits_of(value).kind >= kinds.ITERATOR
            ):
                save_for_undo(value)
        if not uses or not live.watching:
            return call(function, args, kwargs)
        if site in live.slow:
            for value, _ in uses:
                note_if_foreign(value, site)
        footprint = self._using_more if self.besides else footprints.using
        return perform(site, footprint, (uses[0][0], uses), call, (function, args, kwargs))

    def _using_more(self, shown: Any, uses: list[Use]) -> Sequence[Access]:
        return [*self.besides, *footprints.using(shown, uses)]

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
READING = Uses(iterates=True)
CHANGING_FIRST = Uses(first=WRITES, rest=STORES)
LAZY = Uses(first=MEASURES, rest=MEASURES, iterates=True)
INSPECTING = Uses(first=footprints.READS_DEEPLY, rest=footprints.READS_DEEPLY)
OPAQUE = Uses(WRITES, footprints.READS_DEEPLY, footprints.READS_DEEPLY)
