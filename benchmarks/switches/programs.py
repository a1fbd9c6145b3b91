"""Small programs whose threads share state, with many constructs between their reads and writes."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from textwrap import indent

PRELUDE = (Path(__file__).parent / "prelude.py").read_text(encoding="utf-8")
# `make` returns the jobs, and a function that gives the outcome once they have ended.
_FRAME = """\
def make_{seed}():
    box, cell, items, lock = Box(), 0, [0], threading.Lock()
    table = Table({{"k": 0, FIRST: 0, KEY: 0}})
    counts, jobs = collections.defaultdict({factory}), queue.SimpleQueue()
    ready, shared = {ready}, {shared}
    logs = [[], [], []]
{jobs}
    def outcome():
        return logs, box.a, box.b, cell, items, [*table.values()], [*counts.values()], [*shared]
    return [{names}], outcome
"""
_JOB = """\
def job_{number}(log=logs[{number}], v=0, nothing=lambda: None, stream=io.StringIO()):
    nonlocal cell
"""
# For each piece of state: ways to read it, and statements that write it.
_STATE = [
    (
        ["box.a", "box.a", "box.get()", "box.wrapped", "getattr(box, 'a')", "next(both(box))"],
        ["box.a = {}", "box.a = {}", "box.put({})", "box.wrapped = {}", "setattr(box, 'a', {})"],
    ),
    (["box.b", "box.b", "box()", "box[0]"], ["box.b = {}", "box.b += 1", "box.b, box.a = {}, 7"]),
    (["cell"], ["cell = {}", "cell += 1"]),
    (
        ["table['k']", "table.get('k')", "sum(table.values())"],
        ["table['k'] = {}", "table['k'] += 1", "table.update(k={})", "table.add('n')"],
    ),
    (["table[FIRST]", "table[KEY]"], ["table[FIRST] = {}", "table[KEY] = {}", "table[KEY] += 1"]),
    (["counts[0]", "(0 in counts)", "counts.get(0, 0)"], ["counts[0] += 1", "counts[0] = {}"]),
    (
        ["items[-1]", "len(items)", "max(items)", "(1 in items)", "[*items][-1]"],
        [
            "items.append({})",
            "items[0] = {}",
            "items.insert(0, {})",
            "items[:0] = [{}, 5]",
            "items.sort()",
            "items.sort(key=same)",
            "items.extend(both(box))",
        ],
    ),
]
_BETWEEN = [
    "same()",
    "same(*())",
    "nothing()",
    "abs(v)",
    "isinstance(v, int)",
    "Box()",
    "Mortal()",
    "Pair(1, 2)",
    "ORIGIN == ORIGIN",
    "both(box)",
    "[v, {1: v}, {v}, (v, -v)]",
    "w, *_ = v, v",
    "f'{__name__}.'",
    "[w for w in ()]",
    "[w for w in (1,)]",
    "(w for w in ())",
    "lambda: v",
    "class Local: pass",
    "import os",
    "from os import sep",
    "from collections import deque",
    "assert v >= 0",
    "stream.write('')",
    "time.sleep(0)",
    "ready.is_set()",
    "table.add('n')",
    "super(Table, table).get",
    "counts[0]",
    "table[FIRST]",
    "os.getcwd()",
    "v in both(box)",
    "jobs.put(1); jobs.get()",
    "try: {}[0]\nexcept KeyError: pass",
    "try: {}.pop(0)\nexcept KeyError: pass",
    "try: raise KeyError\nexcept KeyError: pass",
    "with box: raise KeyError",
    "with contextlib.nullcontext(): pass",
    "with lock: pass",
    "for _ in (0,):\n    try: {}[0]\n    except KeyError: break",
    "match [v]:\n    case [0]: pass",
]
_BLOCKS = [
    "if {read} < 1:\n{body}",
    "if not {read}:\n{body}",
    "with lock:\n{body}",
    "with lock:\n{body}",
    "with box:\n{body}",
    "if lock.acquire(False):\n{body}\n    lock.release()",
    "for _ in (0,):\n{body}",
    "for _ in (0,):\n{body}\n    break",
    "for _ in ():\n    pass\nelse:\n{body}",
    "for v in both(box):\n{body}",
    "n = 1\nwhile n:\n    n = 0\n{body}",
    "n = 1\nwhile n:\n    n = 0\n{body}\n    continue",
    "while True:\n{body}\n    break",
    "try:\n{body}\nfinally:\n    pass",
    "try:\n    raise KeyError\nexcept KeyError:\n{body}",
    "if box:\n    try: raise KeyError\n    except KeyError: pass\n{body}",
]
# The first job waits for the second.
_WAITS = [
    ("jobs.get()", "jobs.put(0)"),
    ("ready.wait()", "ready.set()"),
    ("while not box.flag: pass", "box.flag = 1"),
    ("while not box.flag: v = box.a", "box.flag = 1"),
]
_RACES = [
    *[f"v = box.a\n{between}\nbox.a = v + 1" for between in _BETWEEN],
    *[
        block.format(read="box.b", body=indent(inside, "    ")).join(around)
        for block in dict.fromkeys(_BLOCKS)
        for inside, around in [
            ("box.a = w + 1", ("w = box.a\n", "")),
            ("w = box.a", ("", "\nbox.a = w + 1")),
        ]
    ],
]
# C calls that may run Python code: a container, its use, and what another job does meanwhile.
_COPY = "log += ([*shared],)"
_HALF_MADE = [
    ("[]", "shared.extend(map(same, (1, 2)))", _COPY),
    ("[]", "shared.extend(map(abs, (1, 2)))", _COPY),
    ("[]", "shared.extend(Pairs())", _COPY),
    ("[0]", "shared[:] = map(same, (1, 2))", _COPY),
    ("[2, 1]", "shared.sort(key=same)", _COPY),
    ("[2, 1]", "shared.sort()", _COPY),
    ("[Rank(2), Rank(1)]", "shared.sort()", _COPY),
    ("[Rank(2), Rank(3)]", "heapq.heappush(shared, Rank(1))", _COPY),
    ("[Rank(2), Rank(4)]", "bisect.insort(shared, Rank(3))", "shared[:0] = [Rank(1)]"),
    ("[Rank(1), Rank(2)]", "shared.remove(2)", "shared[:0] = [Rank(0)]"),
    ("[Rank(1), Rank(2)]", "log += (2 in shared,)", "shared[:] = shared[::-1]"),
    ("[1, 2]", "log += (sum(map(same, shared)),)", "shared[:] = 10, 20"),
    ("[1, 2]", "log += (max(shared, key=same),)", "shared[:] = 30, 0"),
    ("[1, 2]", "log += (sorted(shared, key=same),)", "shared[:] = 10, 20"),
    ("[1, 2]", "log += ([*filter(same, shared)],)", "shared[:] = 10, 20"),
    ("[1, 2, 3]", "log += (functools.reduce(lambda a, b: a + b, shared),)", "shared[:] = 0, 0, 0"),
    ("[1, ORIGIN, 2]", "log += (json.dumps(shared, default=lambda _: 0),)", "shared[::2] = 10, 20"),
    ("set()", "shared.update(map(same, (1, 2)))", _COPY),
    ("set()", "shared.update(n for n in (1, 2))", _COPY),
    ("{1, 2}", "shared.difference_update(map(same, (1, 2)))", _COPY),
    ("{1, 2}", "shared.intersection_update(map(same, (1, 3)))", "shared.add(3)"),
    ("{}", "shared.update(map(same, ((1, 1), (2, 2))))", _COPY),
    ("{}", "shared.update(Pairs())", _COPY),
    ("{}", "shared.update({1: 1, 2: 2})", _COPY),
    ("collections.deque()", "shared.extend(map(same, (1, 2)))", _COPY),
    ("collections.OrderedDict()", "shared.update(map(same, ((1, 1), (2, 2))))", _COPY),
    ("collections.Counter()", "shared.update(map(same, (1, 2)))", _COPY),
    ("collections.Counter([0])", "shared.update((1, 2))", _COPY),
    ("bytearray()", "shared.extend(map(same, (1, 2)))", _COPY),
]
_CHOSEN = [*[("()", race, "box.a += 10") for race in _RACES], *_HALF_MADE]
SYSTEMATIC = len(_CHOSEN)


@dataclass(frozen=True, slots=True)
class Program:
    seed: int
    source: str


def _random_jobs(random: Random) -> list[str]:
    states = random.sample(_STATE, random.choice((1, 1, 2)))

    def read() -> str:
        return random.choice(random.choice(states)[0])

    def write() -> str:
        return random.choice(random.choice(states)[1]).format(random.choice(("v + 1", "v + 2")))

    def perhaps_nested(text: str) -> str:
        block = random.choice(_BLOCKS)
        is_free = not ("lock" in block and "lock" in text) and random.random() < 0.3
        return block.format(read=read(), body=indent(text, "    ")) if is_free else text

    def statements(count: int) -> list[str]:
        accesses = [
            random.choice(
                [f"v = {read()}; log += (v,)"] * (3 - 2 * bool(at)) + [write()] * (1 + at)
            )
            for at in range(count)
        ]
        lines = [perhaps_nested(accesses[0])]
        for access in accesses[1:]:
            lines += [random.choice(_BETWEEN)] * (random.random() < 0.6) + [perhaps_nested(access)]
        return lines

    bodies = list(map(statements, random.choice([(2, 2), (2, 2), (3, 2), (2, 2, 1)])))
    if random.random() < 0.2 and not any("jobs" in line for body in bodies for line in body):
        for body, line in zip(bodies, random.choice(_WAITS), strict=False):
            body.insert(random.randint(0, len(body)), line)
    texts = ["\n".join(body) for body in bodies]
    texts = [
        text if "flag" in text or "ready" in text or "jobs" in text else perhaps_nested(text)
        for text in texts
    ]
    return texts


def generate(seed: int) -> Program:
    """The first `SYSTEMATIC` seeds each try one construct, in a race that it alone could open."""
    random = Random(seed)
    shared, *texts = _CHOSEN[seed] if seed < SYSTEMATIC else ("()", *_random_jobs(random))
    jobs = [_JOB.format(number=at) + indent(text, "    ") for at, text in enumerate(texts)]
    source = _FRAME.format(
        seed=seed,
        shared=shared,
        factory=random.choice(("int", "lambda: 0")),
        ready="threading.Event()" if any("ready" in text for text in texts) else None,
        jobs=indent("\n".join(jobs), "    "),
        names=", ".join(f"job_{number}" for number in range(len(jobs))),
    )
    return Program(seed, source)
