"""Lets a model stand in for a class of the standard library that is written in Python.

A model *claims* an object at its first use among threads, until the main thread is alone again.
Meanwhile no other code may use the object's insides. If some does, or the model meets anything else
that it does not cover, it *gives up*: the search starts again, and that class runs its own code.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import attrgetter
from sys import _getframe, modules
from typing import Any, ClassVar, Final, NoReturn, Self
from weakref import ref

from everypath.languages.python import inputs
from everypath.languages.python.heap import guards
from everypath.languages.python.heap.flags import Unobserved, inherited, log, preexisting, rebound
from everypath.languages.python.heap.identity import namespace_numbers, object_numbers
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.heap.reprs import show
from everypath.languages.python.heap.stacks import shown_frame
from everypath.languages.python.memory.accesses import save_for_undo
from everypath.languages.python.memory.deaths import COLLECTED
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.clock import LONGEST
from everypath.languages.python.runtime.interrupts import INSIDE_MODELS
from everypath.languages.python.runtime.lost_threads import idle, lost_threads, reach
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.sync.known_code import methods_if_known
from everypath.languages.python.sync.locks import Lock
from everypath.model.accesses import WHOLE, Site
from everypath.model.runs import Ending

# A deadlock is known by the sites of its waits, so a model waits where the real code would.
# Sites that differ only in their number count as the same there.
IN_CONDITION: Final = "threading:Condition.wait:acquire()#{}"
UNTIL_WOKEN: Final = IN_CONDITION.format(2)

# Since threads last began to run: the lengths that the log and the steps had then.
_began: Final = [0, 0]
_usable: Final[dict[Site, bool]] = {}


@dataclass(frozen=True, slots=True)
class Code:
    """What a model stands for."""

    mode: Site  # with this on, the code itself runs
    # By module: the classes and functions that it consists of, or calls.
    parts: dict[str, str]

    def is_modelled(self) -> bool:
        run = current.run
        # The collector can run a finaliser in the middle of the real code.
        if run.over or run.is_on(COLLECTED) or lost_threads or run.is_on(self.mode):
            return False
        if run.interrupts and run.is_on(INSIDE_MODELS):
            return False
        if run.alone or self.mode not in _usable:
            _usable[self.mode] = self._is_intact()
        return _usable[self.mode]

    def give_up(self) -> NoReturn:
        run = current.run
        if not run.over:
            run.turn_on(self.mode)
        run.stop(Ending.RESTART)

    def _is_intact(self) -> bool:
        trusted = tuple(f"{name}." for name in current.run.options.atomic)
        for module, names in self.parts.items():
            methods = methods_if_known(module, names)
            if methods is None or f"{module}.".startswith(trusted):
                return False
            if not (inherited.isdisjoint(methods) and rebound.isdisjoint(names.split())):
                self.note_patch()
        return True

    def note_patch(self) -> None:
        """An earlier run has shown that a thread may patch it at any moment."""
        run = current.run
        run.turn_on(self.mode)
        # To stop within the steps that it is to repeat would make the test seem to vary.
        if len(run.record.steps) >= len(run.plan.prefix):
            self.give_up()


class Claim(Resource):
    """The object keeps its own state, as the real code would have left it between two calls."""

    code: ClassVar[Code]
    # The module, and the names in it, of the classes that are covered. A subclass is not.
    classes: ClassVar[tuple[str, ...]]
    # The attributes that other code may not even read.
    private: ClassVar[frozenset[str]]
    bookkeeping: ClassVar[tuple[str, ...]] = ("_reference", "_keys")

    def __init__(self, subject: Any, part: str = "state") -> None:
        super().__init__(subject, part)
        # Weak, so that the object dies when it would have.
        self._reference: Callable[[], Any] = ref(subject, self._after_death)
        self._keys = [id(subject)]

    @property
    def subject(self) -> Any:
        return self._reference()

    @classmethod
    def on(cls, subject: Any) -> Self | None:
        """The claim on the object. With None, the model is to decline."""
        claim = guards.claimed.get(id(subject))
        if current.run.interrupts and is_in_handler() and cls.code.is_modelled():
            cls.code.give_up()
        if type(claim) is cls:
            return None if current.run.over else claim
        if current.run.alone or not (cls.code.is_modelled() and cls.covers(subject)):
            return None
        try:
            inside = cls.inside(subject)
            fits = cls.fits(subject)
        except (AttributeError, TypeError):
            fits = False
        if not fits or cls._was_used(subject, inside):
            cls.code.give_up()
        return cls._claim(subject, inside)

    @classmethod
    def initialise(cls, _site: Site, function: Any, /, subject: Any, *args: Any) -> Any:
        """The model of `__init__`, whose own accesses would count as a use by other code."""
        if current.run.alone or not (cls.code.is_modelled() and cls.covers(subject)):
            return DECLINED
        if id(subject) in object_numbers or vars(subject) or not cls.takes(*args):
            return DECLINED
        try:
            function(subject, *args)
        except ValueError:
            return DECLINED
        cls._claim(subject, cls.inside(subject))
        return None

    @classmethod
    def covers(cls, subject: Any) -> bool:
        module, *names = cls.classes
        name = type.__dict__["__name__"].__get__(type(subject))
        return name in names and vars(modules[module]).get(name) is type(subject)

    @classmethod
    def takes(cls, *args: Any) -> bool:
        """Whether the model covers an object that is made with these arguments."""
        return all(type(each) is int for each in args)

    @classmethod
    def fits(cls, subject: Any) -> bool:
        """Whether the object is in a state that the model covers."""
        return not any(map(traits_of(subject).member, vars(subject)))

    @classmethod
    def inside(cls, subject: Any) -> list[Any]:
        """The locks and containers that only the real code would use."""
        return [vars(subject)]

    def before_reading(self, name: str) -> None:
        if name in self.private:
            self.give_up()
        elif name in inherited:
            self.code.note_patch()

    def give_up(self) -> None:
        run = current.run
        me = run.thread
        self.release()
        if run.over:
            return
        if me.pending or me.done or me.stopped:  # the scheduler is asking what a step touches
            run.turn_on(self.code.mode)
        else:
            self.code.give_up()

    def release(self) -> None:
        """The real code takes over."""
        self._unguard()
        self.instances.pop(self.number, None)

    def _after_death(self, _reference: object) -> None:
        self.release()

    def _unguard(self) -> None:
        for table in (guards.claimed, guards.inside):
            for key in self._keys:
                if table.get(key) is self:
                    del table[key]

    @classmethod
    def _claim(cls, subject: Any, inside: list[Any]) -> Self:
        if id(subject) in preexisting:
            current.run.undo.save_attribute(subject, "")
        if idle and not current.run.is_exiting():
            reach([idle[id(each)] for each in (subject, *inside) if id(each) in idle])
        claim = cls(subject)
        cls.instances[claim.number] = guards.claimed[id(subject)] = claim
        namespace_numbers.pop(id(subject), None)
        for each in inside:
            if id(each) in preexisting and traits_of(each).member("__len__"):
                save_for_undo(each)
            Lock.instances.pop(object_numbers.pop(id(each), 0), None)
            guards.inside[id(each)] = claim
            claim._keys.append(id(each))
        return claim

    @classmethod
    def _was_used(cls, subject: Any, inside: list[Any]) -> bool:
        """Whether other code has used its insides since threads began to run, or is about to."""
        run = current.run
        coming = [thread.pending.accesses() for thread in run.threads if thread.pending]
        numbers = set(map(object_numbers.get, map(id, inside)))
        attributes = object_numbers.get(id(getattr(subject, "__dict__", None)))
        taken = map(attrgetter("accesses"), run.record.steps[_began[1] :])
        accesses: Iterable[Any] = chain(log[_began[0] :], *taken, *coming)
        return any(
            each[0] != attributes or each[2] or each[1] is WHOLE or each[1] in cls.private
            for each in accesses
            if each[0] in numbers
        )


def is_in_handler() -> bool:
    """Whether this is a signal's handler, which may have interrupted the class's own code."""
    run = current.run
    return bool(run.interrupts and run.interrupts.depth and run.thread is run.main)


def let_threads_run() -> None:
    """A thread is about to be started."""
    run = current.run
    if run.alone:
        _began[:] = len(log), len(run.record.steps)
        _usable.clear()
        if _release_all not in run.once_alone:
            run.once_alone.append(_release_all)
    run.set_alone(False)


def _release_all() -> None:
    """Hooks do not see what a thread does that is alone."""
    for claim in [*guards.claimed.values(), *guards.inside.values()]:
        if isinstance(claim, Claim) and claim.number in claim.instances:
            claim.release()
    guards.of_steps.clear()


def is_free(lock: Any) -> bool:
    return type(lock).__module__ == "_thread" and Lock.of(lock).is_ready()


def is_timeout(value: Any) -> bool:
    """Whether it is None, or a number that is no input and that a lock would take."""
    is_number = isinstance(value, int | float) and not inputs.is_proxy(value)
    return value is None or (is_number and abs(value.real) <= LONGEST)


def is_flag(value: Any) -> bool:
    return value is None or type(value) in (bool, int)


def describe_result(value: Any) -> None:
    """Tell a trace what the call returns."""
    if current.run.observer:
        with Unobserved():
            text = show(value)
        current.run.describe(value=f"returns {text}")


def name_call(text: str) -> None:
    """Tell a trace which call the last step was, if no line of the tested code shows that."""
    if current.run.observer and shown_frame(_getframe()) is None:
        current.run.describe(text)


def claiming(cls: type[Claim], method: Callable[..., Any]) -> Callable[..., Any]:
    """The model that calls this method of the claim, with the site and the arguments."""
    return partial(_call_claim, cls, method)


def _call_claim(
    cls: type[Claim], method: Any, site: Site, _function: Any, subject: Any, /, *args: Any
) -> Any:
    claim = cls.on(subject)
    return method(claim, site, *args) if claim else DECLINED
