"""Paths, graphs, terms and values as JSON, for other processes and for checkpoints."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from everypath.model.runs import Decision, DecisionKind, Step
from everypath.model.terms import Term, Value, subterms
from everypath.search.dpor.nodes import Path
from everypath.search.parallel.shared_graph import GraphPart
from everypath.search.states.graph import Edge, Trail
from everypath.search.states.lessons import Facts, LockOrder, WrittenNames
from everypath.search.storage.values import decode_value, encode_value
from everypath.system.secrets.known import known
from everypath.system.secrets.references import referring, resolved

_PLAIN_FIELDS = attrgetter(
    "steps", "choices", "preemptions", "thread", "answer", "site", "must_end"
)


def pack_path(path: Path) -> str:
    """Steps go as columns, and without their accesses: the tree never looks at those again."""
    steps = path.steps
    sites: dict[str, int] = {}
    places = [sites.setdefault(step.site, len(sites)) for step in steps]
    rows, row_of = _rows([decision.condition for decision in path.decisions if decision.condition])
    body = {
        "first_node": path.first_node,
        "sites": list(sites),
        "steps": [
            [step.thread for step in steps],
            places,
            [step.enabled for step in steps],
            [step.asleep for step in steps],
        ],
        "terms": rows,
        "forks": [
            [f.kind.name, f.steps, f.place, f.taken, f.options, f.condition and row_of[f.condition]]
            for f in path.decisions
        ],
        "inputs": pack_inputs(path.inputs),
        "joined": [[node, step.joined] for node, step in enumerate(steps) if step.joined],
        "sleep_footprints": list(path.sleep_footprints.items()),
    }
    return json.dumps(body, separators=(",", ":"))


def unpack_path(text: str, parent: Path | None) -> Path:
    body = json.loads(text)
    sites, terms = body["sites"], _terms(body["terms"])
    steps = [
        Step(thread, sites[site], (), enabled, asleep)
        for thread, site, enabled, asleep in zip(*body["steps"], strict=True)
    ]
    decisions = [
        Decision(
            DecisionKind[kind], before, place, taken, options, None if row is None else terms[row]
        )
        for kind, before, place, taken, options, row in body["forks"]
    ]
    inputs = {name: resolved(value) for name, value in unpack_inputs(body["inputs"]).items()}
    for node, joined in body["joined"]:
        steps[node].joined = joined
    footprints = dict(body["sleep_footprints"])
    return Path(parent, body["first_node"], steps, decisions, inputs, sleep_footprints=footprints)


def pack_terms(terms: Sequence[Term]) -> str:
    if not terms:
        return ""
    rows, row_of = _rows(terms)
    return json.dumps([rows, [row_of[term] for term in terms]], separators=(",", ":"))


def unpack_terms(text: str) -> tuple[Term, ...]:
    rows, chosen = json.loads(text) if text else ([], [])
    terms = _terms(rows)
    return tuple(terms[row] for row in chosen)


def pack_inputs(inputs: Mapping[str, Value]) -> dict[str, object]:
    return {name: _pack_value(value) for name, value in inputs.items()}


def unpack_inputs(packed: Mapping[str, Any]) -> dict[str, Value]:
    return {name: decode_value(value) for name, value in packed.items()}


def _rows(roots: Sequence[Term]) -> tuple[list[object], dict[Term, int]]:
    """Each term once, as its operator and operands. An operand `[n]` is the term in row n."""
    row_of = {term: row for row, term in enumerate(subterms(roots))}
    rows: list[object] = []
    for term in row_of:
        operands = ([row_of[o]] if isinstance(o, Term) else _pack_value(o) for o in term.operands)
        rows.append([term.operator, *operands])
    return rows, row_of


def _terms(rows: list[Any]) -> list[Term]:
    terms: list[Term] = []
    for operator, *packed in rows:
        operands = (
            terms[o[0]] if isinstance(o, list) else resolved(decode_value(o)) for o in packed
        )
        terms.append(Term(operator, tuple(operands)))
    return terms


def _pack_value(value: Value) -> object:
    return encode_value(referring(value, known.settled_mask))


def pack_graph(part: GraphPart) -> dict[str, object]:
    """Trails and sets of tails are shared, so each is written once."""
    trails = {edge.trail: None for edge in part.edges}
    sets = dict.fromkeys([tails for _, tails in part.states] + [edge.tails for edge in part.edges])
    trail_at, set_at = ({each: at for at, each in enumerate(table)} for table in (trails, sets))
    return {
        "lessons": sorted(part.lessons),
        "order": {outer: sorted(inner) for outer, inner in part.facts.order.inner.items()},
        "is_held_in_a_wait": part.facts.order.is_held_in_a_wait,
        "names": [sorted(part.facts.names.written), sorted(part.facts.names.left_out)],
        "preemptions": part.preemptions,
        "unseen": part.unseen,
        "tails": [sorted(each) for each in sets],
        "states": {key.hex(): set_at[tails] for key, tails in part.states},
        "trails": [[list(each.threads), each.branched, each.choices] for each in trails],
        "edges": [
            [trail_at[e.trail], e.key.hex(), set_at[e.tails], e.kind, *_PLAIN_FIELDS(e)]
            for e in part.edges
        ],
    }


def unpack_graph(packed: Mapping[str, Any]) -> GraphPart:
    sets, trails = (
        list(map(frozenset, packed["tails"])),
        [Trail(*each) for each in packed["trails"]],
    )
    order = {outer: set(inner) for outer, inner in packed["order"].items()}
    return GraphPart(
        frozenset(packed["lessons"]),
        Facts(
            LockOrder(order, packed["is_held_in_a_wait"]), WrittenNames(*map(set, packed["names"]))
        ),
        packed["preemptions"],
        [(bytes.fromhex(key), sets[tails]) for key, tails in packed["states"].items()],
        [
            replace(Edge(trails[at], *plain), key=bytes.fromhex(key), tails=sets[tails], kind=kind)
            for at, key, tails, kind, *plain in packed["edges"]
        ],
        packed["unseen"],
    )
