"""Seeded small threaded programs. A statement is a tuple: its kind, then its operands."""

from dataclasses import dataclass
from random import Random

VARIABLES = ("box.a", "box.b", "shared", "cell", "Box.c")
LIST = ("append", "pop", "list_len", "list_in", "list_walk", "list_get", "list_set", "list_copy")
DICT = ("store", "delete", "get", "setdefault", "dict_len", "dict_in", "dict_walk", "values")
SET = ("add", "discard", "remove", "set_len", "set_in", "set_walk")

# A program draws on two or three themes, so that its threads often meet.
THEMES = {
    "variables": ("read", "write", "increment", "if_set", "check"),
    "list": LIST,
    "dict": DICT,
    "set": SET,
    "locks": ("with", "with", "try", "locked", "acquire", "release"),
    "events": ("set", "set", "clear", "is_set", "wait"),
    "queue": ("put", "put", "take", "poll", "qsize"),
    "threads": ("is_alive", "join"),
    "inputs": ("if_input", "if_flag", "assume", "publish", "if_published", "assume_published"),
    "spins": ("spin", "spin_under_lock", "spin_on_lock", "write", "write"),
    "timers": ("sleep", "sleep", "timed_wait", "timed_lock", "timed_take", "timed_join"),
}
UNTIMED = tuple(theme for theme in THEMES if theme != "timers")


@dataclass(frozen=True)
class Program:
    seed: int
    threads: tuple[tuple, ...]  # the statements of each; the main thread is first
    daemons: frozenset[int]


def generate(seed, *, timers=False):
    random = Random(seed)
    themes = random.sample(UNTIMED, random.randint(1, 3))
    if timers:
        themes = [theme for theme in themes if theme != "spins"] + ["timers"]
    count = random.choice((2, 3, 3, 3, 4))
    writer = _Writer(random, themes, count)
    sizes = [random.randint(0, 2), *[random.randint(1, 5 - count + 1) for _ in range(1, count)]]
    threads = [list(writer.block(number, size)) for number, size in enumerate(sizes)]
    for child in range(1, count):
        body = threads[random.randrange(child) if random.random() < 0.3 else 0]
        started = random.randint(0, len(body)) if random.random() < 0.3 else 0
        body.insert(started, ("start", child))
        if random.random() < 0.6:
            body.append(("join", child))
    threads[0] += [("read", variable) for variable in writer.variables]
    daemons = frozenset(child for child in range(1, count) if random.random() < 0.2)
    return Program(seed, tuple(map(tuple, threads)), daemons)


class _Writer:
    def __init__(self, random, themes, count):
        self.random = random
        self.themes = themes
        self.count = count
        self.variables = random.sample(VARIABLES, random.randint(1, 2))

    def block(self, thread, size, depth=0):
        return tuple(self.statement(thread, depth) for _ in range(size))

    def statement(self, thread, depth):
        choice = self.random.choice
        kind = choice(THEMES[choice([*self.themes, *self.themes, "variables"])])
        variable, value = choice(self.variables), self.random.randrange(3)
        lock, seconds = choice(("lock", "lock", "lock", "other", "rlock")), choice((1, 2, 3))
        peer = choice([number for number in range(self.count) if number != thread])

        def body():
            return self.block(thread, self.random.randint(0, 2 - depth), depth + 1)

        match kind:
            case "read" | "increment" | "spin":
                return kind, variable
            case "write":
                return kind, variable, choice((0, 1, 1, 2))
            case "check":
                return kind, variable, choice((1, 2))
            case "if_set":
                return kind, variable, body()
            case "with" | "try" | "spin_on_lock":
                return kind, lock, body()
            case "timed_lock":
                return kind, lock, seconds, body()
            case "locked" | "acquire" | "release":
                return kind, "lock"
            case "spin_under_lock":
                return kind, lock, variable
            case "is_alive" | "join":
                return kind, peer
            case "timed_join":
                return kind, peer, seconds
            case "sleep" | "timed_wait" | "timed_take":
                return kind, seconds
            case "if_input" | "if_published" | "if_flag":
                return kind, value, body()
            case _:
                return kind, value, thread + 3
