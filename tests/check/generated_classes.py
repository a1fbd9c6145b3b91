"""Small random classes, and an independent judge of them that tries every interleaving.

A method is a list of statements over two fields, two locks and one local, `v`:
    ("read", field)   ("write", field, addend)   ("with", lock, body)   ("if", body)
    ("wait", field, loops)   ("notify", wakes_all)   ("try", lock, body)
Waits and notifications are on a condition over lock 0.
"""

import random
from functools import cache
from itertools import combinations_with_replacement, permutations, product

MODULUS = 3
WAITS = "waits"


def generate(seed):
    rng = random.Random(seed)
    care = rng.choice([0.6, 0.9, 1.0])
    has_waits = rng.random() < 0.35

    def access():
        field = rng.randrange(2)
        return ("read", field) if rng.random() < 0.5 else ("write", field, rng.randrange(2))

    def accesses(most):
        body = [access() for _ in range(rng.randint(1, most))]
        return [*body[:-1], ("if", body[-1:])] if len(body) > 1 and rng.random() < 0.3 else body

    def section():
        body = accesses(3)
        if has_waits:
            waits = [("wait", rng.randrange(2), rng.random() < care)] * (rng.random() < 0.5)
            notifies = [("notify", rng.random() < 0.7)] * (rng.random() < care + 0.05)
            return ("with", 0, [*waits, *body, *notifies])
        if rng.random() < 0.25:
            first = int(rng.random() > care)
            return ("with", first, [*accesses(1), ("with", 1 - first, body)])
        return ("with" if rng.random() < 0.93 else "try", int(rng.random() > care), body)

    def method():
        if rng.random() < 0.25:
            return [access()] if rng.random() < care else accesses(2)
        parts = [section()]
        while rng.random() > care or (len(parts) == 1 and rng.random() < 0.1):
            parts.insert(rng.randrange(2), rng.choice([access, section])())
        return parts[:3]

    return [method() for _ in range(rng.randint(2, 3))]


def source_of(methods, storage="attributes"):
    place = {"attributes": "self._f{}", "dict": "self._table['f{}']", "globals": "f{}"}[storage]

    def lines(body, depth):
        for kind, *parts in body:
            pad = "    " * depth
            if kind == "read":
                yield f"{pad}v = {place.format(*parts)}"
            elif kind == "write":
                yield f"{pad}{place.format(parts[0])} = (v + {parts[1]}) % {MODULUS}"
            elif kind == "wait":
                yield f"{pad}{'while' if parts[1] else 'if'} {place.format(parts[0])} == 0:"
                yield f"{pad}    self._changed.wait()"
            elif kind == "notify":
                yield f"{pad}self._changed.{'notify_all' if parts[0] else 'notify'}()"
            else:
                heads = {"with": "with self._l{}:", "try": "if self._l{}.acquire(False):"}
                yield pad + heads.get(kind, "if v:").format(parts[0])
                yield from lines(parts[-1], depth + 1)
                if kind == "try":
                    yield f"{pad}    self._l{parts[0]}.release()"

    text = [
        "import threading",
        "f0 = f1 = 0",
        "class Made:",
        "    def __init__(self):",
        "        self._f0 = self._f1 = 0",
        "        self._table = {'f0': 0, 'f1': 0}",
        "        self._l0, self._l1 = threading.Lock(), threading.Lock()",
        "        self._changed = threading.Condition(self._l0)",
    ]
    for number, body in enumerate(methods):
        text += [f"    def m{number}(self):", "        global f0, f1", "        v = 0"]
        text += [*lines(body, 2), "        return v"]
    return "\n".join(text) + "\n"


def _compiled(body, code):
    for kind, *parts in body:
        at = len(code)
        if kind in ("with", "try", "if"):
            code.append(None)
            _compiled(parts[-1], code)
            code += [("release", parts[0])] * (kind != "if")
            code[at] = kind, parts[0], len(code)
        elif kind == "wait":
            code += [("unless zero", parts[0], at + 5), ("park",), ("woken",), ("with", 0)]
            code.append(("jump", at if parts[1] else at + 5))
        else:
            code.append((kind, *parts))
    return code


class BruteForce:
    """The shared state is (fields, locks held, waiters). A call under way is (method, place, v)."""

    def __init__(self, methods):
        self.code = [_compiled(body, []) for body in methods]
        self.call = cache(self.call)

    def step(self, shared, thread, method, place, v):
        """None if it must wait."""
        fields, held, waiters = shared
        kind, *parts = self.code[method][place]
        place += 1
        if kind == "read":
            v = fields[parts[0]]
        elif kind == "write":
            value = (v + parts[1]) % MODULUS
            fields = (value, fields[1]) if parts[0] == 0 else (fields[0], value)
        elif kind in ("with", "try") and parts[0] not in held:
            held |= {parts[0]}
        elif kind == "with" or (kind == "woken" and thread in waiters):
            return None
        elif kind == "release":
            held -= {parts[0]}
        elif kind == "park":
            held, waiters = held - {0}, (*waiters, thread)
        elif kind == "notify":
            waiters = () if parts[0] else waiters[1:]
        elif (
            kind in ("try", "jump")
            or (kind == "if" and not v)
            or (kind == "unless zero" and fields[parts[0]])
        ):
            place = parts[-1]
        return (fields, held, waiters), place, v

    def call(self, fields, method):
        """Alone. Returns the result and the fields."""
        shared, place, v = (fields, frozenset(), ()), 0, 0
        while place < len(self.code[method]):
            if not (stepped := self.step(shared, 0, method, place, v)):
                return WAITS, None
            shared, place, v = stepped
        return v, shared[0]

    def after(self, calls):
        fields = (0, 0)
        for method in calls:
            fields = fields and self.call(fields, method)[1]
        return fields

    def histories(self, fields, threads):
        """Each as its results by call, the calls that wait, what precedes what, and the fields."""
        start = (fields, frozenset(), ()), ((0, -1, 0),) * len(threads), frozenset(), frozenset()
        seen, pending = {start}, [start]
        while pending:
            shared, places, results, precedes = pending.pop()
            onward = []
            for thread, (index, place, v) in enumerate(places):
                if index == len(threads[thread]):
                    continue
                method, call = threads[thread][index], (thread, index)
                now, own, known, order = shared, (index, 0, 0), results, precedes
                if place < 0:
                    order = precedes | {(other, call) for other, _ in results}
                elif place == len(self.code[method]):
                    own, known = (index + 1, -1, 0), results | {(call, v)}
                elif stepped := self.step(shared, thread, method, place, v):
                    now, own = stepped[0], (index, *stepped[1:])
                else:
                    continue
                onward.append((now, (*places[:thread], own, *places[thread + 1 :]), known, order))
            if not onward:
                waiting = [threads[t][i] for t, (i, _, _) in enumerate(places) if threads[t][i:]]
                yield dict(results), waiting, precedes, shared[0]
            pending += [each for each in onward if each not in seen and not seen.add(each)]

    def fails(self, fields, threads, endings):
        for results, waiting, precedes, left in self.histories(fields, threads):
            finals = []
            for order in permutations(results):
                here = fields
                for at, (thread, index) in enumerate(order):
                    result, here = self.call(here, threads[thread][index])
                    is_late = any((other, (thread, index)) in precedes for other in order[at:])
                    if is_late or result != results[thread, index]:
                        break
                else:
                    finals += [here] * all(self.call(here, m)[0] == WAITS for m in waiting)
            if not finals:
                return True
            for last in () if waiting else endings:
                if self._results(left, last) not in [self._results(each, last) for each in finals]:
                    return True
        return False

    def _results(self, fields, calls):
        results = []
        for method in calls:
            if fields:
                result, fields = self.call(fields, method)
                results.append(result)
        return results

    def any_fails(self, size):
        """Of the scenarios with two threads of up to two calls, and one last call."""
        methods = range(len(self.code))
        sequences = [calls for length in (1, 2) for calls in product(methods, repeat=length)]
        for threads in combinations_with_replacement(sequences, 2):
            lengths = range(size - sum(map(len, threads)) + 1)
            starts = {self.after(first) for n in lengths for first in product(methods, repeat=n)}
            if any(self.fails(each, threads, [[m] for m in methods]) for each in starts - {None}):
                return True
        return False
