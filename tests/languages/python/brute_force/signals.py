"""Small programs that send themselves signals, and all their outcomes by brute force.

The interpreter follows CPython's `signalmodule.c`, and looks for signals at every safepoint.
"""

import sys
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

_FRAME = """\
import os, queue, signal, threading, _thread
from types import SimpleNamespace
RESULTS = []
class Stop(Exception): pass
def test_program():
    box, lock, jobs = SimpleNamespace(a=0, b=0, armed=0), threading.Lock(), queue.SimpleQueue()
    logs, pid = [[] for _ in range(4)], os.getpid()
    RESULTS.extend([logs, [], {{}}, []])
    def handler(number, _):
        log = logs[3]
        log += (number,)
{handler}
    def first(log):
{first}
    def second(log):
{second}
    signal.signal(10, handler), signal.signal(12, handler)
    one = threading.Thread(target=first, args=(logs[1],))
    two = threading.Thread(target=second, args=(logs[2],))
    log = logs[0]
    one.start()
    two.start()
    try:
        box.armed = 1
{main}
        box.armed = 0
    except Stop:
        log += (-1,)
    one.join()
    two.join()
"""
_LINES = {
    "read": "log += (box.{},)",
    "write": "box.{} = {}",
    "spin": "while not box.{}: pass",
    "call": "abs(0)",
    "put": "jobs.put(1)",
    "get": "jobs.get()",
    "kill": "os.kill(pid, {})",
    "trip": "_thread.interrupt_main({})",
    "try": "if lock.acquire(timeout=0.01): log += (7,); lock.release()",
    "raise": "if box.armed: box.armed = 0; raise Stop",
    "with": "with lock:",
}
_SAFEPOINT = ("safepoint",)


@dataclass(frozen=True)
class Program:
    seed: int
    main: tuple
    first: tuple
    second: tuple
    handler: tuple

    @property
    def source(self):
        parts = {name: _text(getattr(self, name), 2) for name in ("main", "first", "second")}
        return _FRAME.format(handler=_text(self.handler, 2), **parts)


def _text(block, depth):
    lines = [] if block else ["    " * depth + "pass"]
    for kind, *rest in block:
        lines.append("    " * depth + _LINES[kind].format(*rest))
        lines += [_text(rest[0], depth + 1)] if kind == "with" else []
    return "\n".join(lines)


def generate(seed):
    random = Random(seed)

    def block(most, kinds, least=0):
        return tuple(one(random.choice(kinds.split())) for _ in range(random.randint(least, most)))

    def one(kind):
        name = random.choice("aab")
        if kind == "with":
            return kind, block(2, "read write call")
        if kind in ("kill", "trip"):
            return kind, random.choice((10, 10, 12))
        return {"read": (kind, name), "spin": (kind, name)}.get(kind) or (
            (kind, name, random.randint(1, 3)) if kind == "write" else (kind,)
        )

    others = "read write write with put get"
    first = (*block(1, others), one(random.choice(("kill", "kill", "trip"))), *block(1, others))
    main = block(4, "read read write write call call with with get spin try kill", 2)
    handler = block(2, "read read write write call with put raise raise", 1)
    return Program(seed, main, first, block(1, f"{others} kill"), handler)


class State(NamedTuple):
    code: tuple  # what each thread has yet to do
    logs: tuple = ((), (), (), ())
    started: int = 0
    a: int = 0
    b: int = 0
    armed: int = 0
    is_locked: bool = False
    jobs: int = 0
    tripped: frozenset = frozenset()
    is_tripped: bool = False
    waking: frozenset = frozenset()


def _compiled(block, log):
    code = []
    for kind, *rest in block:
        arguments = [_compiled(rest[0], log)] if kind == "with" else rest
        code.append((kind, *arguments, log) if kind in ("read", "try") else (kind, *arguments))
        # `os.kill` looks for signals itself, before the interpreter does.
        code += [_SAFEPOINT] * (
            (kind in ("call", "put", "get", "trip", "with")) + 2 * (kind == "kill")
        )
    return tuple(code)


def outcomes(program):
    starts = ("start",), _SAFEPOINT, ("start",), _SAFEPOINT, ("write", "armed", 1)
    joins = _SAFEPOINT, ("join", 1), _SAFEPOINT, ("join", 2), _SAFEPOINT
    main = *starts, *_compiled(program.main, 0), ("write", "armed", 0), ("except",), *joins
    start = State((main, _compiled(program.first, 1), _compiled(program.second, 2)))
    handler, seen, pending, found = _compiled(program.handler, 3), {start}, [start], set()
    while pending:
        state = pending.pop()
        threads = [each for each in range(state.started + 1) if state.code[each]]
        following = [new for each in threads if (new := _step(state, each, handler))]
        if not following:
            found.add((("deadlock",) * bool(threads), state.logs, (), (), ()))
        pending += [each for each in following if each not in seen]
        seen.update(following)
    return found


def _under_way(code):
    """Without the exits of the blocks that have yet to be entered."""
    skipped = 0
    for each in code:
        skipped += each == ("entered",)
        if each == ("exit",) and skipped:
            skipped -= 1
        else:
            yield each


def _step(state, me, handler):
    """The state after that thread's next instruction, or None if it must wait."""
    whole, *rest = state.code[me]

    def then(*first, log=None, **changes):
        code, logs = list(state.code), list(state.logs)
        code[me] = (*first, *rest)
        if log:
            logs[log[0]] += (log[1],)
        return state._replace(code=tuple(code), logs=tuple(logs), **changes)

    def blocked(is_interrupted=state.waking):
        return then(_SAFEPOINT, whole) if is_interrupted and not me else None

    def handle(after, **changes):
        number = min((each for each in state.tripped if each > after), default=0)
        call = (_SAFEPOINT, ("note", 3, number), *handler, ("returned", number)) if number else ()
        changes.setdefault("waking", state.waking - {number})
        return then(*call, tripped=state.tripped - {number}, **changes)

    match whole:
        case ("safepoint",) if state.is_tripped and not me:
            return handle(0, is_tripped=False, waking=frozenset())
        case "returned", number:
            return handle(number)
        case ("raised",):
            return then(is_tripped=state.is_tripped or bool(state.tripped))
        case ("kill" | "trip") as kind, number:
            waking = state.waking | {number} if kind == "kill" else state.waking
            return then(tripped=state.tripped | {number}, is_tripped=True, waking=waking)
        case "read", name, log:
            return then(log=(log, getattr(state, name)))
        case "note", log, value:
            return then(log=(log, value))
        case "write", name, value:
            return then(**{name: value})
        case "spin", name:
            return then() if getattr(state, name) else blocked(state.is_tripped)
        case "with", body:
            entering = [_SAFEPOINT] * (sys.version_info[:2] == (3, 14))
            block = *entering, ("entered",), *body, ("exit",)
            return blocked() if state.is_locked else then(*block, is_locked=True)
        case "try", log:
            taken = _SAFEPOINT, ("note", log, 7), ("release",), _SAFEPOINT
            if state.is_locked:
                return blocked() or then(_SAFEPOINT)
            return then(*taken, is_locked=True)
        case ("exit" | "release",):
            return then(is_locked=False)
        case ("put",):
            return then(jobs=state.jobs + 1)
        case ("get",):
            return then(jobs=state.jobs - 1) if state.jobs else blocked()
        case ("start",):
            return then(started=state.started + 1)
        case "join", other:
            return blocked() if state.code[other] else then()
        case ("raise",) if state.armed:
            end = rest.index(("except",))
            leaving = {"exit": ("exit",), "returned": ("raised",)}
            unwinding = [leaving[each[0]] for each in _under_way(rest[:end]) if each[0] in leaving]
            del rest[:end]
            return then(*unwinding, ("note", 0, -1), armed=0)
    return then()
