"""Random formulas, their truth by the definitions, and every sequence of a program's states."""

from . import programs


def formula(random, depth, sizes):
    """`sizes` has the last node of each process."""
    if depth == 0 or random.random() < 0.15:
        process = random.choice(list(sizes))
        at = "at", process, random.randint(0, sizes[process])
        test = "test", (random.choice(["=", "<", "<>"]), random.choice("xy"), random.randint(0, 1))
        return random.choice([at, at, test, test, ("deadlock",), ("terminated",)])
    symbol = random.choice(["not", "X", "WX", "F", "F", "G", "U", "V", "and", "or", "->"])
    count = 2 if symbol in ("U", "V", "and", "or", "->") else 1
    return symbol, *(formula(random, depth - 1, sizes) for _ in range(count))


def text(formula):
    match formula:
        case ("at", process, node):
            return f"{process} at {node}"
        case ("test", condition):
            return programs.text(condition)
        case (symbol, only):
            return f"{symbol} ({text(only)})"
        case (symbol, left, right):
            return f"({text(left)}) {symbol} ({text(right)})"
    return formula[0]


class State:
    def __init__(self, graphs, values, last=None, upcoming=None, step=None):
        self.graphs, self.values, self.step = graphs, values, step
        self.last = last or dict.fromkeys(graphs, 0)
        self.upcoming = upcoming or {name: nodes[0][1][0] for name, nodes in graphs.items()}
        self.key = (*self.values.values(), *self.last.values(), *self.upcoming.values())

    def successors(self):
        for name, node in self.upcoming.items():
            try:
                if node is not None:
                    following, values = programs.execute(self.graphs[name][node], self.values)
                    places = self.last | {name: node}, self.upcoming | {name: following}
                    yield State(self.graphs, values, *places, f"{name}:{node}")
            except programs.Blocked:
                pass


def sequences(start, most):
    yield [start]
    for state in start.successors() if most else ():
        yield from ([start, *rest] for rest in sequences(state, most - 1))


def holds(formula, states):
    first, suffixes = states[0], [states[i:] for i in range(len(states))]
    match formula:
        case ("at", process, node):
            return first.last[process] == node
        case ("test", condition):
            return programs.value(condition, first.values)
        case ("terminated",):
            return set(first.upcoming.values()) == {None}
        case ("deadlock",):
            places = first.upcoming.items()
            standings = {programs.standing(first.graphs[p], at, first.values) for p, at in places}
            return standings - {"ended"} == {"waits"}
        case ("not", f):
            return not holds(f, states)
        case ("X", f):
            return len(states) > 1 and holds(f, states[1:])
        case ("WX", f):
            return len(states) == 1 or holds(f, states[1:])
        case ("F", f):
            return any(holds(f, suffix) for suffix in suffixes)
        case ("G", f):
            return all(holds(f, suffix) for suffix in suffixes)
        case ("U", f, g):
            return any(
                holds(g, suffix) and all(holds(f, before) for before in suffixes[:i])
                for i, suffix in enumerate(suffixes)
            )
        case ("V", f, g):
            return not holds(("U", ("not", f), ("not", g)), states)
        case ("and", f, g):
            return holds(f, states) and holds(g, states)
        case ("or", f, g):
            return holds(f, states) or holds(g, states)
        case ("->", f, g):
            return not holds(f, states) or holds(g, states)
