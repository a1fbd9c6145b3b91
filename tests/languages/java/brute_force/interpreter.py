"""Every outcome of a generated program, by trying every schedule on a state that is plain data.

It shares nothing with the probe: it follows the JDK's documentation, one primitive at a time.
"""

from .programs import BLOCKS, uses_input

LOCKS = {
    "monitor": "MONITOR", "lock": "LOCK", "interruptibly": "LOCK", "try lock": "LOCK",
    "reading": "READ", "timed reading": "READ", "writing": "WRITE",
}  # fmt: skip
INTERRUPTIBLE = {
    "acquire", "await latch", "timed await", "put", "take", "interruptibly",
    "wait", "timed wait", "await", "check", "timed reading", "join the queue", "queued",
}  # fmt: skip
START = {"PERMITS": 2, "LATCH": 1, "QUEUE": None}


def outcomes(program):
    """Each is what main reports, or the threads that are left in a deadlock."""
    found = set()
    for drawn in range(-1, 3) if uses_input(program) else [0]:
        first = START | {("code", me): frozen(body) for me, body in enumerate(program)}
        open_states, seen = [first | {"input": drawn}], set()
        while open_states:
            state = open_states.pop()
            if (key := frozenset(state.items())) in seen:
                continue
            seen.add(key)
            started = state.get("started", 0)
            following = [after for me in range(started) for after in moves(state, me)]
            following += [state | {"started": started + 1}] * (started < len(program))
            open_states += following
            if not following:
                found.add(ending(state, len(program)))
    return found


def frozen(statements):
    return tuple((*s[:-1], frozen(s[-1])) if s[0] in BLOCKS else s for s in statements)


def ending(state, count):
    if stuck := tuple(me for me in range(count) if not state.get(("ended", me))):
        return stuck
    seen = "|".join(state.get(("seen", me), "") for me in range(count))
    return " ".join([seen, *(str(state.get(name, 0)) for name in ("x", "y", "ATOMIC"))])


def moves(state, me):
    """The states that one step of this thread can lead to."""
    if not (code := state["code", me]):
        return [] if state.get(("ended", me)) else [state | {("ended", me): True}]
    (kind, *arguments), rest = code[0], code[1:]

    def after(changes=(), saw="", then=()):
        noted = state.get(("seen", me), "") + str(saw)
        return state | {("code", me): (*then, *rest), ("seen", me): noted} | dict(changes)

    is_interrupted = state.get(("flag", me))
    unlocks = tuple(each for each in rest if each[0] == "unlock")
    thrown = state | {("code", me): unlocks, ("seen", me): "interrupted", ("flag", me): False}
    queue = state.get("PERMITS QUEUE", ())
    left_queue = {"PERMITS QUEUE": tuple(each for each in queue if each != me)}
    if (is_interrupted and kind in INTERRUPTIBLE) or kind == "throw":
        return [thrown | left_queue]
    if kind in LOCKS or kind in ("unlock", "regain"):
        return locking(state, me, kind, arguments, after)
    if kind in ("wait", "timed wait", "await", "wake", "notify", "notify all", "signal"):
        return waiting(state, me, kind, arguments, after)
    first = arguments[0] if arguments else None
    value, atomic, permits = state.get(first, 0), state.get("ATOMIC", 0), state["PERMITS"]
    item, mapped = state["QUEUE"], state.get(("MAP", first))
    is_alive = (
        kind in ("join", "is alive")
        and first < state["started"]
        and not state.get(("ended", first))
    )
    match kind:
        case "check":
            return [after()]
        case "read":
            return [after(saw=value)]
        case "write":
            return [after({first: arguments[1]})]
        case "increase":
            return [after(then=[("write", first, value + 1)])]
        case "spin":
            return [after()] if value else []
        case "if":
            return [after(then=arguments[2] if value == arguments[1] else ())]
        case "if input":
            return [after(saw=7, then=arguments[1]) if state["input"] * 3 > first else after()]
        case "add" | "swap":
            return [after({"ATOMIC": first + (atomic if kind == "add" else 0)}, atomic)]
        case "cas":
            return [after({"ATOMIC": arguments[1]}, 1) if atomic == first else after(saw=0)]
        case "acquire":
            if permits >= first:
                return [after({"PERMITS": permits - first})]
            return [after(then=[("join the queue", first)])]
        case "join the queue":
            return [after({"PERMITS QUEUE": (*queue, me)}, then=[("queued", first)])]
        case "queued":
            is_served = queue[0] == me and permits >= first
            return [after({"PERMITS": permits - first} | left_queue)] if is_served else []
        case "try acquire":
            return [after({"PERMITS": permits - first}, 1) if permits >= first else after(saw=0)]
        case "release":
            return [after({"PERMITS": permits + first})]
        case "count down":
            return [after({"LATCH": 0})]
        case "await latch":
            return [] if state["LATCH"] else [after()]
        case "timed await":
            return [after(saw=1 - state["LATCH"])]
        case "put":
            return [after({"QUEUE": first})] if item is None else []
        case "take":
            return [] if item is None else [after({"QUEUE": None}, item)]
        case "poll":
            return [after({"QUEUE": None}, -1 if item is None else item)]
        case "map get" | "map put" | "map remove":
            new = {"map get": mapped, "map put": arguments[1] if mapped is None else mapped}
            return [after({("MAP", first): new.get(kind)}, -1 if mapped is None else mapped)]
        case "map size":
            return [after(saw=sum(state.get(("MAP", key)) is not None for key in (0, 1)))]
        case "interrupt":
            return [after({("flag", first): True})]
        case "interrupted":
            return [after({("flag", me): False}, int(bool(is_interrupted)))]
        case "is alive":
            return [after(saw=int(is_alive))]
        case "join":
            return [after()] if not is_alive else [thrown] if is_interrupted else []
    raise AssertionError(kind)


def locking(state, me, kind, arguments, after):
    """A lock is the list of its holders, each as often as it holds it."""
    name = LOCKS.get(kind) or arguments[0]
    holders = state.get(name, ())
    if kind == "unlock":
        index = holders.index(me)
        return [after({name: holders[:index] + holders[index + 1 :]})]
    rivals = state.get("WRITE", ()) if name == "READ" else holders
    is_free = set(rivals) <= {me} and not (name == "WRITE" and state.get("READ") and not holders)
    writers = state.get("WRITERS", ())  # those who wait
    if name == "READ" and writers and me not in holders + rivals:
        is_free = False
    if not is_free and name == "WRITE" and me not in writers:
        return [state | {"WRITERS": tuple(sorted((*writers, me)))}]
    if not is_free:
        return [after(saw=9)] if kind in ("try lock", "timed reading") else []
    if kind == "regain":
        return [after({name: (me,) * arguments[1]})]
    taken = {name: (*holders, me), "WRITERS": tuple(each for each in writers if each != me)}
    return [after(taken, then=(*arguments[0], ("unlock", name)))]


def waiting(state, me, kind, arguments, after):
    name = arguments[0] if kind == "wake" else "LOCK" if kind in ("await", "signal") else "MONITOR"
    waiters = state.get(("waiters", name), ())

    def without(*woken):
        return {("waiters", name): tuple(each for each in waiters if each not in woken)}

    if kind in ("wait", "timed wait", "await"):
        wake = ("wake", name, len(state[name]), kind == "timed wait")
        return [after({name: (), ("waiters", name): (*waiters, me)}, then=[wake])]
    if kind == "wake":
        regain = ("regain", name, arguments[1])
        if me not in waiters:
            return [after(then=[regain])]
        if state.get(("flag", me)):
            return [after(without(me), then=[regain, ("throw",)])]
        return [after(without(me), then=[regain, ("check",)])] if arguments[2] else []
    # A waiter that has been interrupted is on its way out, and is passed over.
    able = [each for each in waiters if not state.get(("flag", each))]
    if kind == "notify all" or not able:
        return [after(without(*able))]
    return [after(without(each)) for each in (able if kind == "notify" else able[:1])]
