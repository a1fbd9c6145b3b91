"""A tiny threaded language, one step at a time.

A program is a list of threads, of which the first is main. A thread is a list of instructions:

    ("read", object, part)    ("write", object, part, value)    ("start", n)    ("join", n)
    ("acquire", lock)    ("release", lock)    ("try", lock)    ("locked", lock)
    ("put", value)    ("get",)    ("choose", options)    ("below", bound)
    ("unless", count)    ("forbid", value)    ("assume",)

Each thread keeps a list of what it saw. `below` sees whether the input is below a bound. The last
three look at the latest entry: skip instructions if it is zero, fail if it is that value, and stop
as discarded if it is zero. Accesses to objects in capitals are only logged until they are racy.
"""

from copy import copy

from everypath.model.accesses import WHOLE

INPUTS = range(3)
PARTS = (0, 1)
LOCAL = ("choose", "below", "unless", "forbid", "assume")


class Machine:
    """Its fields are replaced and never changed, so a shallow copy is a snapshot."""

    def __init__(self, program, number):
        self.program = [[*thread, ("end",)] for thread in program]
        self.number = number
        self.counters = {0: 0}  # of the threads that were started, in that order
        self.saw = ((),) * len(program)
        self.stopped = {}
        self.memory = {}

    def copy(self):
        return copy(self)

    def next(self, thread):
        code, counter = self.program[thread], self.counters[thread]
        return code[counter] if counter < len(code) and thread not in self.stopped else None

    def site(self, thread):
        return f"{thread}:{self.counters[thread]}"

    def is_step(self, thread, racy):
        """`racy` is a set of sites, or None for all of them."""
        match self.next(thread):
            case ("read" | "write", name, *_):
                return name.islower() or racy is None or self.site(thread) in racy
            case instruction:
                return instruction is None or instruction[0] not in LOCAL

    def can_go(self, thread):
        match self.next(thread):
            case ("acquire", lock):
                return not self.memory.get(lock)
            case ("join", other):
                return bool(self.memory.get(("ended", other)))
            case ("get",):
                return bool(self.memory.get("queue"))
            case instruction:
                return instruction is not None

    def accesses(self, thread):
        match self.next(thread):
            case ("read" | "write" as kind, name, part, *_):
                return ((name, part, kind == "write"),)
            case ("acquire" | "release" | "locked" as kind, lock):
                return ((lock, 0, kind != "locked"),)
            case ("try", lock):
                return ((lock, 0, not self.memory.get(lock)),)
            case ("join", other):
                return (("threads", other, False),)
            case ("end",):
                return (("threads", thread, True),)
            case ("put" | "get" as kind, *_):
                return (("queue", kind, True),)
        return ()

    def execute(self, thread, choice=0):
        instruction, memory = self.next(thread), self.memory
        self.counters = self.counters | {thread: self.counters[thread] + 1}
        latest = self.saw[thread][-1] if self.saw[thread] else 0
        match instruction:
            case ("read", name, part):
                self._see(thread, sum(memory.get((name, p), 0) for p in _parts(part)))
            case ("write", name, part, value):
                self.memory = memory | {(name, p): value for p in _parts(part)}
            case ("acquire" | "release" as kind, lock):
                self.memory = memory | {lock: kind == "acquire"}
            case ("try", lock):
                self._see(thread, int(not memory.get(lock)))
                self.memory = memory | {lock: True}
            case ("locked", lock):
                self._see(thread, int(memory.get(lock, False)))
            case ("put", value):
                self.memory = memory | {"queue": (*memory.get("queue", ()), value)}
            case ("get",):
                self._see(thread, memory["queue"][0])
                self.memory = memory | {"queue": memory["queue"][1:]}
            case ("start", other):
                self.counters[other] = 0
            case ("end",):
                self.memory = memory | {("ended", thread): True}
            case ("choose", _):
                self._see(thread, choice)
            case ("below", bound):
                self._see(thread, int(self.number < bound))
            case ("unless", count) if not latest:
                self.counters[thread] += count
            case ("forbid", value) if latest == value:
                self.stopped = self.stopped | {thread: "failed"}
            case ("assume",) if not latest:
                self.stopped = self.stopped | {thread: "discarded"}

    def outcome(self):
        memory = frozenset(item for item in self.memory.items() if item[1])
        return self.saw, frozenset(self.counters.items()), memory, frozenset(self.stopped.items())

    def _see(self, thread, value):
        self.saw = (*self.saw[:thread], (*self.saw[thread], value), *self.saw[thread + 1 :])


def _parts(part):
    return PARTS if part is WHOLE else (part,)
