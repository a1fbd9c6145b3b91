"""Random names. Their values are seeded like any wide draw, and are trusted not to matter.

A UUID is followed, so any use of its number but to hash, print or compare it is a limit. A text
cannot be followed.
"""

from sys import _getframe
from types import FrameType
from typing import Any

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.heap.reprs import stored_attribute
from everypath.languages.python.memory.interpreter_records import CHECKS
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.limits import LimitKind

ONLY_A_NAME = "that a random name, such as a uuid4, is new and its value does not matter"
# Shorter names can really collide.
_LEAST_BYTES = 8
_MAKERS = frozenset(["uuid.uuid4", "secrets.token_hex", "secrets.token_urlsafe"])
_AS_A_NAME = frozenset(
    "__eq__ __hash__ __str__ __repr__ __getstate__ hex urn variant version".split()
)
# The bits of a UUID that its version and variant leave alone.
_RANDOM_BITS = (1 << 62) - 1
_drawn: set[int] = per_run(set(), "none")


def is_being_made(size: int) -> bool:
    """Whether a draw of that many bytes is for a name."""
    frame = _entry_to_library()
    if frame is None or size < _LEAST_BYTES:
        return False
    return f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}" in _MAKERS


def note(name: bytes) -> None:
    current.run.rest_on(ONLY_A_NAME)
    _drawn.add(int.from_bytes(name) & _RANDOM_BITS)


def _entry_to_library() -> FrameType | None:
    """The outermost of the frames under way in the modules that make names."""
    entry = None
    for frame in stacks.frames_of_test(_getframe()):
        if stacks.package_in_run(frame.f_code.co_filename) not in ("uuid", "secrets", "random"):
            break
        entry = frame
    return entry


def _reading_number(owner: Any) -> None:
    if not _drawn or traits_of(owner).member("is_safe") is None:
        return
    number = stored_attribute(owner, "int")
    if type(number) is int and number & _RANDOM_BITS in _drawn:
        entry = _entry_to_library()
        if entry is None or entry.f_code.co_name not in _AS_A_NAME:
            message = "a uuid4 is ordered or used as a number, and its value was not varied"
            current.run.limit(LimitKind.RANDOM, message, stacks.caller_of_library())


CHECKS["int"] = _reading_number
