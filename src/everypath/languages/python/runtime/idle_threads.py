"""Tells whether a real thread is idle: it waits with no timeout, until someone wakes it."""

import dis
import sys
from _queue import SimpleQueue
from _thread import LockType
from inspect import CO_OPTIMIZED, getattr_static
from threading import Thread
from time import sleep
from types import FrameType, MemberDescriptorType
from typing import Any

from everypath.languages.python.instrument.selection import is_plumbing
from everypath.languages.python.sandbox.interception import real

# How often to look again at a thread that is still running, and may be about to wait.
_LOOKS = 20
_PAUSE = 0.001
_VARIABLES = ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL", "LOAD_NAME")
_CONSTANTS = ("LOAD_CONST", "LOAD_COMMON_CONSTANT")
_MEMBERS = ("LOAD_ATTR", "LOAD_METHOD")
_CALLING = ("PUSH_NULL", "KW_NAMES", "PRECALL", "CALL", "EXTENDED_ARG")


def awaited_by(thread: Thread) -> list[object]:
    """The objects through which it can be woken. Empty unless it is idle."""
    for _ in range(_LOOKS):
        awaited = _awaited(thread)
        # One that has just been woken is still at the same place, until it gets to run.
        if _is_asleep(thread):
            again = _awaited(thread)
            if list(map(id, again)) == list(map(id, awaited)):
                return awaited
        sleep(_PAUSE)
    return []


def _is_asleep(thread: Thread) -> bool:
    try:
        status = real.open(f"/proc/self/task/{thread.native_id}/stat", 0)
        try:
            return bool(real.read(status, 1024).rpartition(b") ")[2].startswith(b"S"))
        finally:
            real.close(status)
    except OSError:
        sleep(_PAUSE)
        return True


def _awaited(thread: Thread) -> list[object]:
    frame = sys._current_frames().get(thread.ident or 0)
    receiver, method = _endless_call(frame) if frame else (None, "")
    is_queue = type(receiver) is SimpleQueue and method == "get" and receiver.empty()
    is_lock = type(receiver) is LockType and method == "acquire" and receiver.locked()
    awaited = [receiver] if is_queue or is_lock else []
    # The model of an event, a queue or the like does without the lock that the real one waits on.
    while awaited and frame and is_plumbing(frame.f_code.co_filename):
        if "self" in frame.f_code.co_varnames:
            awaited.append(_variable(frame, "self"))
        frame = frame.f_back
    return [each for each in awaited if each is not None]


def _endless_call(frame: FrameType) -> tuple[object, str]:
    """The object and the method, if the frame is in a call such as `a.b.get(block=True)`."""
    done = [each for each in dis.get_instructions(frame.f_code) if each.offset <= frame.f_lasti]
    if not done[-1].opname.startswith(("CALL", "PRECALL")):
        return None, ""
    names: list[str] = []
    arguments = 0
    for each in reversed(done):
        if each.opname in _MEMBERS:
            names.append(each.argval)
        elif each.opname.startswith(_VARIABLES) and names and type(each.argval) is str:
            receiver = _variable(frame, each.argval)
            for name in reversed(names[1:]):
                receiver = _attribute(receiver, name)
            return (
                (receiver, names[0]) if arguments == done[-1].arg and arguments <= 1 else (None, "")
            )
        elif each.opname in _CONSTANTS and each.argval is True and not names:
            arguments += 1
        elif each.opname == "KW_NAMES" or (each.opname, each.argval) == ("LOAD_CONST", ("block",)):
            continue
        elif not each.opname.startswith(_CALLING):
            break
        if each.is_jump_target:
            break
    return None, ""


def _variable(frame: FrameType, name: str) -> object:
    variables: Any = frame.f_locals
    value = variables[name] if name in variables else frame.f_globals.get(name)
    # Before 3.13 the frame keeps this copy, which would keep its values alive.
    is_copy = type(variables) is dict and frame.f_code.co_flags & CO_OPTIMIZED
    if is_copy and sys.getrefcount(variables) <= 3:
        variables.clear()
    return value


def _attribute(owner: object, name: str) -> object:
    """No code of the owner's is run to find it."""
    value = getattr_static(owner, name, None)
    return getattr(owner, name, None) if type(value) is MemberDescriptorType else value
