"""Random programs as nested tuples, their text in PET and Python, and an interpreter of its own.

Nothing here uses everypath. Nodes are numbered again from the rules of the language.
"""

import operator
from contextlib import suppress
from itertools import product

VARIABLES = ("x", "y", "z")
FOR_EVER = ("=", 0, 0)
RELATIONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


MEANINGS = RELATIONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": truncated,
    "mod": lambda a, b: a - b * truncated(a, b),
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.not_,
}


def states(low=-2, high=2):
    numbers = range(low, high + 1)
    return [dict(zip(VARIABLES, values, strict=True)) for values in product(numbers, repeat=3)]


def number(random, depth, linear=False):
    if depth == 0 or random.random() < 0.35:
        return random.choice(VARIABLES) if random.random() < 0.65 else random.randint(-2, 3)
    symbol = random.choice(["+", "+", "-", "-", "*", "/", "mod"])
    right = number(random, depth - 1, linear)
    if symbol not in "+-" and (linear or random.random() < 0.5):
        right = random.choice([-2, 1, 2, 3])
    return symbol, number(random, depth - 1, linear), right


def condition(random, depth, linear=False, size=1):
    if depth == 0 or random.random() < 0.4:
        return random.choice([*RELATIONS]), number(random, size, linear), number(random, 1, linear)
    symbol = random.choice(["and", "and", "or", "or", "not"])
    count = 1 if symbol == "not" else 2
    return symbol, *(condition(random, depth - 1, linear, size) for _ in range(count))


def statements(random, count, kinds, depth=2, linear=False):
    def statement():
        kind = random.choice(kinds if depth else [k for k in kinds if k not in ("if", "while")])
        if kind == ":=":
            return kind, random.choice(VARIABLES), number(random, 2, linear)
        bodies = [
            statements(random, random.randint(1, 2), kinds, depth - 1, linear)
            for _ in range({"if": 2, "while": 1}.get(kind, 0))
        ]
        return kind, condition(random, 1, linear), *bodies

    return [statement() for _ in range(count)]


def value(expression, state):
    if isinstance(expression, tuple):
        return MEANINGS[expression[0]](*(value(part, state) for part in expression[1:]))
    return state.get(expression, expression)


def text(expression, spelling=None):
    if not isinstance(expression, tuple):
        return f"({expression})" if isinstance(expression, int) else expression
    symbol, *parts = expression
    symbol, parts = (spelling or {}).get(symbol, symbol), [text(p, spelling) for p in parts]
    return f"({symbol} {parts[0]})" if len(parts) == 1 else f"({parts[0]} {symbol} {parts[1]})"


def pet(block):
    def statement(kind, first, *rest):
        if kind == ":=":
            return f"{first} := {text(rest[0])}"
        if kind == "if":
            return f"if {text(first)} then {pet(rest[0])} else {pet(rest[1])}"
        return f"{kind} {text(first)}" + (f" do {pet(rest[0])}" if rest else "")

    return "begin\n" + ";\n".join(statement(*each) for each in block) + "\nend"


def pet_program(blocks, starts=None):
    declared = ", ".join(f"{name} = {start}" for name, start in (starts or {}).items())
    processes = [f"process {name} {pet(block)}" for name, block in blocks.items()]
    return "\n".join([f"var {declared};"] * bool(declared) + processes)


def python(block, indent="    "):
    spelling, lines = {"=": "==", "<>": "!=", "/": "//", "mod": "%"}, []
    for kind, first, *rest in block:
        if kind == ":=":
            lines.append(f"{indent}{first} = {text(rest[0], spelling)}")
        elif kind == "assert":
            lines.append(f"{indent}assert {text(first, spelling)}")
        else:
            head = f"if {text(first, spelling)}" if kind == "if" else "for z in range(x % 3, y % 4)"
            lines += [f"{indent}{head}:", *python(rest[0], indent + "    ")]
            lines += [f"{indent}else:", *python(rest[1], indent + "    ")] if rest[1:] else []
    return lines


def size(block):
    return sum(1 + sum(size(b) for b in each[2:] if isinstance(b, list)) for each in block)


def graph(block):
    """For each node: its statement, and its exits."""
    nodes = {}

    def lay_out(block, first, then):
        """Gives the node at which the block is entered."""
        first += size(block)
        for each in reversed(block):
            own, first = first - 1, first - size([each])
            exits = [then]
            if each[0] == "if":
                exits = [
                    lay_out(each[2], first, then),
                    lay_out(each[3], first + size(each[2]), then),
                ]
            elif each[0] == "while":
                exits = [lay_out(each[2], first, own), then]
            nodes[own], then = (each, exits), own
        return then

    end = size(block) + 1
    nodes[0], nodes[end] = (("begin",), [lay_out(block, 1, end)]), (("end",), [None])
    return nodes


class Blocked(Exception):
    pass


def execute(node, state):
    """The next node and state. Raises Blocked, AssertionError or ZeroDivisionError."""
    (kind, *parts), exits = node
    if kind == ":=":
        return exits[0], state | {parts[0]: value(parts[1], state)}
    holds = value(parts[0], state) if parts else True
    if not holds and len(exits) == 1:
        raise Blocked if kind == "wait" else AssertionError
    return exits[not holds], state


def can_follow(graphs, steps, state):
    upcoming = {}
    for process, node in steps:
        if upcoming.get(process, node) != node:
            return False
        try:
            upcoming[process], state = execute(graphs[process][node], state)
        except (Blocked, AssertionError, ZeroDivisionError):
            return False
    return True


def standing(nodes, place, state):
    """Left to itself, a process has ended, waits, idles in a loop that reads nothing, or moves."""
    visited = []
    while place is not None and place not in visited:
        try:
            following, after = execute(nodes[place], state)
        except Blocked:
            return "moves" if visited else "waits"
        except (AssertionError, ZeroDivisionError):
            return "moves"
        if after != state:
            return "moves"
        visited.append(place)
        place = following
    if place is None or place != visited[0]:
        return "moves" if visited else "ended"
    tests = [nodes[each][0][1] for each in visited if nodes[each][0][0] == "while"]
    return "waits" if any(test != FOR_EVER and value(test, state) for test in tests) else "idles"


def faults(graphs, start):
    """Each kind of failure that some schedule ends in."""
    first = tuple(nodes[0][1][0] for nodes in graphs.values()), tuple(start.items())
    found, seen, stack = set(), {first}, [first]
    while stack:
        places, state = stack.pop()
        pairs = zip(graphs.values(), places, strict=True)
        standings = {standing(nodes, place, dict(state)) for nodes, place in pairs}
        found |= {"deadlock"} if standings - {"ended"} == {"waits"} else set()
        for index, (nodes, place) in enumerate(zip(graphs.values(), places, strict=True)):
            try:
                if place is None:
                    continue
                following, after = execute(nodes[place], dict(state))
            except Blocked:
                continue
            except (AssertionError, ZeroDivisionError) as error:
                found.add("assertion" if isinstance(error, AssertionError) else "exception")
            else:
                pair = (*places[:index], following, *places[index + 1 :]), tuple(after.items())
                stack += [pair] * (pair not in seen)
                seen.add(pair)
    return found


def reachable(graphs, start):
    """Each process, node and value of its test that some schedule comes to."""
    first = tuple(nodes[0][1][0] for nodes in graphs.values()), tuple(start.items())
    found, seen, stack = set(), {first}, [first]
    while stack:
        places, state = stack.pop()
        for index, (name, place) in enumerate(zip(graphs, places, strict=True)):
            if place is None:
                continue
            (kind, *parts), _ = node = graphs[name][place]
            found.add((name, place, None))
            if kind in ("if", "while"):
                found.add((name, place, bool(value(parts[0], dict(state)))))
            with suppress(Blocked):
                following, after = execute(node, dict(state))
                pair = (*places[:index], following, *places[index + 1 :]), tuple(after.items())
                stack += [pair] * (pair not in seen)
                seen.add(pair)
    return found
