"""States that differ only in something out of the way have different keys."""

from ast import literal_eval
from textwrap import indent

from .brute_force.comparing import explore
from .brute_force.crowds import Crowd

# Two threads take turns, and a later race gives the search a state at which both orders can meet.
FRAME = """\
import array, collections, functools, io, itertools, random, threading, time, weakref

RESULTS = []
around = locals
serials = itertools.count()


class Box:
    pass


class Older:
    pass


class Slotted:
    __slots__ = ("value",)


@functools.cache
def older_cache(key):
    return []


def caught(value):
    def fail(kept):
        raise KeyError

    try:
        fail(value)
    except KeyError as error:
        return error


def test_program():
    box, lock, event = Box(), threading.Lock(), threading.Event()
    box.value = box.first = box.second = box.late = None
    {setup}

    def job(n):
        with lock:
{job}

    def late():
        event.wait()
        box.late = 1

    threads = [threading.Thread(target=job, args=(n,)) for n in (0, 1)]
    last = threading.Thread(target=late)
    for thread in [*threads, last]:
        thread.start()
    for thread in threads:
        thread.join()
    event.set()
    box.late = 2
    last.join()
    RESULTS.extend([[repr({look})], [], {{}}, []])
"""
KEEP = "setattr(box, ('first', 'second')[n], {})"
# It does that once, and once more if thread 1 comes first.
TWICE = "{0}, n and not box.first and {0}; box.first = True"
# What is set up, what thread `n` does, and what then shows which came last.
DIFFERENCES = {
    "a finished frame": (
        "",
        "box.value = caught(n)",
        "box.value.__traceback__.tb_next.tb_frame.f_locals['kept']",
    ),
    "a docstring": ("def f(): pass", "f.__doc__ = str(n)", "f.__doc__"),
    "annotations": ("def f(): pass", "f.__annotations__['x'] = n", "f.__annotations__"),
    "a generator's name": ("g = (x for x in 'a')", "g.__name__ = str(n)", "g.__name__"),
    "a class's name": ("", "box.value = type(str(n), (), {})", "box.value.__name__"),
    "attributes' order": ("", "setattr(Older, 'ab'[n], 0)", "[*vars(Older)][-1]"),
    "subclasses' order": (
        "class Base: pass",
        KEEP.format("type(str(n), (Base,), {})"),
        "Base.__subclasses__()[0].__name__",
    ),
    "callbacks' order": (
        "box.value, calls = Box(), []",
        KEEP.format("weakref.ref(box.value, lambda _: calls.append(n))"),
        "(delattr(box, 'value'), calls)",
    ),
    "which field is empty": (
        "",
        "box.value = ImportError(name='a') if n else ImportError(path='a')",
        "box.value.name",
    ),
    "a number of C's": (
        "error = UnicodeDecodeError('a', b'abc', 0, 1, '')",
        "error.start = n",
        "error.start",
    ),
    "an empty slot": (
        "slotted = Slotted(); slotted.value = 0",
        "setattr(slotted, 'value', NotImplemented) if n else delattr(slotted, 'value')",
        "hasattr(slotted, 'value')",
    ),
    "a cycle's place": (
        "turns = itertools.cycle('ab')",
        TWICE.format("next(turns)"),
        "next(turns)",
    ),
    "an older counter": ("", TWICE.format("next(serials)"), "next(serials)"),
    "a random generator": ("dice = random.Random(1)", "dice.seed(n)", "dice.random()"),
    "a view's memory": ("view = memoryview(array.array('b', [0]))", "view[0] = n", "view[0]"),
    "which of equal keys came first": (
        "counts = collections.Counter()",
        "counts[(1, True)[n]] += 1",
        "counts",
    ),
    "a sleep before the clock is read": (
        "began = time.monotonic()",
        "n and not box.first and [time.sleep(0.25), time.sleep(0.25)]; box.first = True",
        "time.monotonic() - began > 0.4",
    ),
    "a stream's text": ("out = io.StringIO()", "out.write(str(n))", "out.getvalue()"),
    "a stream's position": ("out = io.BytesIO(b'ab')", "out.seek(n)", "out.tell()"),
    "a cached result": ("", "older_cache(0).append(n)", "older_cache(0)"),
    "which entry is evicted next": (
        "cached = functools.lru_cache(2)(lambda key: [key]); kept = cached(0), cached(1)",
        "cached(n)",
        "cached(2) and cached(0) is kept[0]",
    ),
    "the order of readings": ("", KEEP.format("time.monotonic()"), "box.first < box.second"),
    "a thread's arguments": ("", "box.value = threading.current_thread()._args", "box.value"),
    "a thread's fields": ("", "box.value = vars(threading.current_thread())['_args']", "box.value"),
    "locals under another name": ("", "box.value = around()['n']", "box.value"),
}


def test_both_orders_are_seen(tmp_path):
    written = [
        Crowd(seed, FRAME.format(setup=setup, job=indent(job, " " * 12), look=look))
        for seed, (setup, job, look) in enumerate(DIFFERENCES.values())
    ]
    answers = explore(written, tmp_path, "states")
    found = [(len(literal_eval(each["outcomes"])), each["limits"]) for each in answers]
    assert dict(zip(DIFFERENCES, found, strict=True)) == dict.fromkeys(DIFFERENCES, (2, []))
