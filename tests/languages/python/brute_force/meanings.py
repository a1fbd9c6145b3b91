"""What each statement means: a generator of atomic actions on one location each.

This and `interpreter.py` are the oracle, so they use nothing of everypath's.
"""

from collections.abc import Callable
from typing import NamedTuple

BLOCKED = object()
START = {
    **dict.fromkeys(("box.a", "box.b", "shared", "cell", "Box.c", "published"), 0),
    **dict.fromkeys(("lock", "other"), False),
    "rlock": (None, 0),  # its owner and depth
    "event": (False, frozenset()),  # its flag, and the threads that wait and were not yet woken
    "jobs": (),
    "items": (1,),
    "table": ((0, 0),),  # as in CPython, a deleted entry leaves a gap, which is None
    "members": frozenset({0}),
}


class Action(NamedTuple):
    location: object
    effect: Callable  # from the location's value to (its new value, a result), or BLOCKED
    timeout: int | None = None
    expire: Callable = lambda value: (value, None)


class Again(NamedTuple):
    """A round of a spin loop changed nothing: the thread is as it was so many actions ago."""

    actions: int


class Raised(Exception):
    pass


class Discarded(Exception):
    pass


def look(location, view=lambda value: value):
    return Action(location, lambda value: (value, view(value)))


def change(location, update):
    return Action(location, lambda value: (update(value), value))


def require(condition, error):
    if not condition:
        raise Raised(error)


def as_dict(entries):
    return dict(filter(None, entries))


def _stored(entries, key, value):
    if key in as_dict(entries):
        return tuple((key, value) if entry and entry[0] == key else entry for entry in entries)
    return (*(filter(None, entries) if len(entries) == 5 else entries), (key, value))


class Thread:
    def __init__(self, me, number, flag):
        self.me, self.number, self.flag = me, number, flag
        self.saw = []

    def life(self, statements):
        yield from self.block(statements)
        self.saw.append("end")
        yield change(self.me, lambda _: "done")

    def block(self, statements):
        for kind, *operands in statements:
            yield from getattr(self, f"do_{kind}")(*operands)

    def see(self, action):
        self.saw.append((yield action))

    def branch(self, condition, note, body):
        if condition:
            self.saw.append(note)
            yield from self.block(body)

    def do_read(self, variable):
        yield from self.see(look(variable))

    def do_write(self, variable, value):
        yield change(variable, lambda _: value)

    def do_increment(self, variable):
        yield from self.do_write(variable, (yield look(variable)) + 1)

    def do_if_set(self, variable, body):
        if (yield look(variable)):
            yield from self.block(body)

    def do_check(self, variable, value):
        require((yield look(variable)) != value, "AssertionError")

    def do_append(self, value, _):
        yield change("items", lambda items: (*items, value))

    def do_pop(self, *_):
        items = yield change("items", lambda items: items[:-1])
        require(items, "IndexError")
        self.saw.append(items[-1])

    def do_list_len(self, *_):
        yield from self.see(look("items", len))

    def item(self, index):
        return look("items", lambda items: items[index : index + 1 or None])

    def do_list_in(self, value, _):
        index = 0
        while (found := (yield self.item(index))) and found != (value,):
            index += 1
        self.saw.append(bool(found))

    def do_list_walk(self, *_):
        index = 0
        while found := (yield self.item(index)):
            self.saw += found
            index += 1

    def do_list_get(self, position, _):
        found = yield self.item(position - 1)
        require(found, "IndexError")
        self.saw += found

    def do_list_set(self, position, value):
        def assign(items):
            if len(items) < max(position, 1):
                return items, False
            copy = list(items)
            copy[position - 1] = value
            return tuple(copy), True

        require((yield Action("items", assign)), "IndexError")

    def do_list_copy(self, *_):
        yield from self.see(look("items"))

    def do_store(self, key, value):
        yield Action("table", lambda entries: (_stored(entries, key, value), None))

    def do_delete(self, key, _):
        def delete(entries):
            return tuple(e if e and e[0] != key else None for e in entries), key in as_dict(entries)

        require((yield Action("table", delete)), "KeyError")

    def do_get(self, key, _):
        yield from self.see(look("table", lambda entries: as_dict(entries).get(key)))

    def do_setdefault(self, key, default):
        def fill(entries):
            value = as_dict(entries).get(key, default)
            return _stored(entries, key, value), value

        yield from self.see(Action("table", fill))

    def do_dict_len(self, *_):
        yield from self.see(look("table", lambda entries: len(as_dict(entries))))

    def do_dict_in(self, key, _):
        yield from self.see(look("table", lambda entries: key in as_dict(entries)))

    def do_dict_walk(self, *_):
        size = left = len(as_dict((yield look("table"))))
        position = 0
        while True:
            entries = yield look("table")
            require(len(as_dict(entries)) == size, "RuntimeError")
            later = [index for index in range(position, len(entries)) if entries[index]]
            if not later:
                return
            require(left, "RuntimeError")
            self.saw.append(entries[later[0]][0])
            position, left = later[0] + 1, left - 1

    def do_values(self, *_):
        yield from self.see(look("table", lambda entries: tuple(as_dict(entries).values())))

    def do_add(self, member, _):
        yield change("members", lambda members: members | {member})

    def do_discard(self, member, _):
        return member in (yield change("members", lambda members: members - {member}))

    def do_remove(self, member, _):
        require((yield from self.do_discard(member, _)), "KeyError")

    def do_set_len(self, *_):
        yield from self.see(look("members", len))

    def do_set_in(self, member, _):
        yield from self.see(look("members", lambda members: member in members))

    def do_set_walk(self, *_):
        size, last = (yield look("members", len)), -1
        while True:
            members = yield look("members")
            require(len(members) == size, "RuntimeError")
            last = min((member for member in members if member > last), default=None)
            if last is None:
                return
            self.saw.append(last)

    def acquiring(self, lock, timeout=None):
        def take(state):
            if lock != "rlock":
                return BLOCKED if state else (True, True)
            return ((self.me, state[1] + 1), True) if state[0] in (None, self.me) else BLOCKED

        return Action(lock, take, timeout)

    def do_acquire(self, lock):
        yield self.acquiring(lock)

    def do_release(self, lock):
        if lock == "rlock":
            yield change(lock, lambda held: (held[0] if held[1] > 1 else None, held[1] - 1))
        else:
            require((yield change(lock, lambda _: False)), "RuntimeError")

    def do_with(self, lock, body):
        yield self.acquiring(lock)
        try:
            yield from self.block(body)
        except Raised:
            yield from self.do_release(lock)
            raise
        yield from self.do_release(lock)

    def do_try(self, lock, body):
        yield from self.do_timed_lock(lock, 0, body)

    def do_timed_lock(self, lock, seconds, body):
        if (yield self.acquiring(lock, seconds)):
            yield from self.branch(True, "got", body)
            yield from self.do_release(lock)

    def do_locked(self, lock):
        yield from self.see(look(lock))

    def do_set(self, *_):
        yield Action("event", lambda _: ((True, frozenset()), None))

    def do_clear(self, *_):
        yield Action("event", lambda event: ((False, event[1]), None))

    def do_is_set(self, *_):
        yield from self.see(look("event", lambda event: event[0]))

    def do_wait(self, *_):
        yield from self.do_timed_wait(None)

    def do_timed_wait(self, seconds):
        me = {self.me}
        yield Action("event", lambda event: (event if event[0] else (False, event[1] | me), None))
        yield from self.see(
            Action(
                "event",
                lambda event: BLOCKED if me <= event[1] else (event, True),
                seconds,
                lambda event: ((event[0], event[1] - me), False),
            )
        )

    def do_put(self, _, job):
        yield Action("jobs", lambda jobs: ((*jobs, job), None))

    def do_take(self, *_):
        yield from self.do_timed_take(None)

    def do_poll(self, *_):
        yield from self.do_timed_take(0)

    def do_timed_take(self, seconds):
        take = Action("jobs", lambda jobs: (jobs[1:], jobs[0]) if jobs else BLOCKED, seconds)
        yield from self.see(take)

    def do_qsize(self, *_):
        yield from self.see(look("jobs", len))

    def do_start(self, thread):
        yield change(thread, lambda _: "alive")

    def do_join(self, thread, seconds=None):
        join = Action(thread, lambda life: BLOCKED if life == "alive" else (life, life), seconds)
        require((yield join) != "new", "RuntimeError")

    def do_timed_join(self, thread, seconds):
        yield from self.do_join(thread, seconds)
        yield from self.do_is_alive(thread)

    def do_is_alive(self, thread):
        yield from self.see(look(thread, lambda life: life == "alive"))

    def do_if_input(self, value, body):
        yield from self.branch(self.number > value, "above", body)

    def do_if_flag(self, _, body):
        yield from self.branch(self.flag, "flag", body)

    def do_assume(self, value, _):
        if self.number == value:
            raise Discarded
        yield from ()

    def do_publish(self, value, _):
        yield from self.do_write("published", self.number + value)

    def do_if_published(self, value, body):
        yield from self.branch((yield look("published")) > value, "above", body)

    def do_assume_published(self, value, _):
        if (yield look("published")) == value + 1:
            raise Discarded

    def do_spin(self, variable):
        if not (yield look(variable)):
            yield Again(1)

    def do_spin_under_lock(self, lock, variable):
        yield self.acquiring(lock)
        seen = yield look(variable)
        yield from self.do_release(lock)
        if not seen:
            yield Again(3)

    def do_spin_on_lock(self, lock, body):
        if not (yield self.acquiring(lock, 0)):
            yield Again(1)
        yield from self.block(body)
        yield from self.do_release(lock)

    def do_sleep(self, seconds):
        yield Action(self.me, lambda _: BLOCKED, seconds)
