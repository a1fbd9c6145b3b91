"""Seeded random programs for the toy machine."""

from random import Random

from everypath.model.accesses import WHOLE

THEMES = (
    ("read", "write"),
    ("read", "write", "if"),
    ("with", "with", "try", "locked"),
    ("with",),
    ("put", "put", "get"),
    ("choose", "below", "assume"),
)


def generate(seed):
    random = Random(seed)
    kinds = [kind for theme in random.sample(THEMES, random.randint(1, 3)) for kind in theme]
    kinds += THEMES[0]
    objects = random.choice(("x", "xy", "xy", "X", "xY", "XY"))
    count = random.choice((2, 3, 3, 3, 4))

    def block(size, depth):
        return [statement(depth) for _ in range(size)]

    def statement(depth):
        kind, lock = random.choice(kinds if depth < 2 else THEMES[0]), random.choice("llm")
        place = random.choice(objects), random.choice((0, 0, 0, 1, WHOLE))
        if kind in ("if", "with", "try", "below", "choose"):
            body = _flat(block(random.randint(kind not in ("with", "try"), 1), depth + 1))
        match kind:
            case "read":
                return [("read", *place)]
            case "write":
                return [("write", *place, random.randint(1, 3))]
            case "if":
                return [("read", *place), ("unless", len(body)), *body]
            case "below" | "choose":
                return [(kind, random.randint(1, 2) + (kind == "choose")), *_guarded(body)]
            case "assume":
                return [random.choice([("below", 2), ("read", *place)]), ("assume",)]
            case "with":
                return [("acquire", lock), *body, ("release", lock)]
            case "try":
                return [("try", lock), *_guarded([*body, ("release", lock)])]
            case "locked":
                return [("locked", lock)]
            case "put":
                return [("put", random.randint(1, 3))]
        return [("get",)]

    threads = [block(random.randint(bool(n), 6 - max(count, 3)), 0) for n in range(count)]
    for child in range(1, count):
        parent = threads[random.randrange(child) if random.random() < 0.3 else 0]
        started = random.randint(0, len(parent)) if random.random() < 0.3 else 0
        parent.insert(started, [("start", child)])
        if random.random() < 0.5:
            parent.insert(random.randint(started + 1, len(parent)), [("join", child)])
    return [_flat(thread) for thread in threads]


def together(*threads, then=()):
    """A program whose main thread starts these, joins them, and goes on."""
    numbers = range(1, len(threads) + 1)
    return [[*[("start", n) for n in numbers], *[("join", n) for n in numbers], *then], *threads]


def _guarded(body):
    return [("unless", len(body)), *body]


def _flat(statements):
    return [instruction for statement in statements for instruction in statement]
