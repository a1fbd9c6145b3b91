"""The text of an exported file. What comes from the user goes in as a literal or a comment."""

import ast
import json
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from everypath.languages.python.exporting.drafts import CannotForce, Draft, Place, Source
from everypath.languages.python.harness.loading import package_root
from everypath.model.runs import FailureKind
from everypath.model.targets import Target
from everypath.model.traces import Turn
from everypath.system.secrets.known import known

_WIDTH = 100
_IMPORTS = """_thread contextlib functools gc io linecache os re subprocess sys threading
time traceback""".split()
_AS_THEY_ARE = "hash_seed copies turn_limit uses_everypath draws seed".split()
_MASK = re.compile(r"<\$(\w+)>")


class _Entry(NamedTuple):
    remark: str
    fields: dict[str, object]


def text_of(draft: Draft) -> str:
    trace, test = draft.failure.trace, draft.test
    assert trace.script
    places = draft.places or (None,) * len(draft.turns)
    packages = {frame.package for event in trace.events for frame in event.stack}
    facts = _included(test) if isinstance(test, Source) else _imported(draft, test)
    # The inputs that are no parameters come from `everypath.integer`.
    parameters = trace.script.parameters
    drawn = {name: text for name, text in trace.input_texts.items() if name not in parameters}
    has_selectors = trace.script.has_timers and bool(packages & {"asyncio", "selectors"})
    stepped = _stepped(draft)
    extras = {
        "asyncio": facts["is_async"] and not facts["node"],
        "dis": stepped,
        "importlib": facts["module"],
        "queue": trace.script.has_timers,
        "random": draft.draws or draft.seed is not None,
        "selectors": has_selectors,
    }
    is_deadlock = draft.failure.kind is FailureKind.DEADLOCK
    text = _template().render(
        facts,
        test=f"test_forced_{re.sub(r'[^A-Za-z0-9]+', '_', _short(test.name)).strip('_')}",
        message=draft.failure.message.partition("\n")[0],
        entries=[_entry(*each) for each in zip(draft.turns, places, strict=True)],
        inputs=", ".join(
            f"{name}={_expression(text, isinstance(test, Target))}"
            for name, text in trace.input_texts.items()
            if name not in drawn
        ),
        integers=_wrapped(f"{_literal(name)}: {_expression(text)}" for name, text in drawn.items()),
        imports=sorted([*_IMPORTS, *(name for name, is_used in extras.items() if is_used)]),
        has_clock=trace.script.has_timers,
        has_selectors=has_selectors,
        stepped=stepped and f"({_literal(stepped)[1:-1]},)",
        collects=any(turn.collects for turn in draft.turns),
        limit=draft.turn_limit * (10 if is_deadlock or draft.places is None else 100),
        **{name: getattr(draft, name) for name in _AS_THEY_ARE},
    )
    return known.mask().lines(text)


def _stepped(draft: Draft) -> list[str]:
    """How the names of the functions end that are traced by instruction, and not only by line."""
    if draft.is_contended:
        return [""]
    if draft.places is None:
        return sorted({spot.function for turn in draft.turns if (spot := turn.stops[0])})
    return sorted({place.function for place in draft.places if place and place.step})


def _short(name: str) -> str:
    return name.partition("[")[0].rpartition("::")[2].removeprefix("test_")


def _is_async(source: str, name: str) -> bool:
    return bool(re.search(rf"^\s*async def {re.escape(name)}\b", source, re.MULTILINE))


def _included(test: Source) -> dict[str, object]:
    facts = {"source": test.text.strip("\n"), "name": test.name, "function": test.name}
    return (
        dict.fromkeys(["folders", "arguments", "node", "module"])
        | facts
        | {"title": test.title or test.name, "is_async": _is_async(test.text, test.name)}
    )


def _imported(draft: Draft, test: Target) -> dict[str, object]:
    def portable(path: str | Path) -> str:
        whole = Path(os.path.abspath(Path(draft.directory, path)))
        is_inside = whole.is_relative_to(directory := os.path.abspath(draft.directory))
        return os.path.relpath(whole, directory) if is_inside else str(whole)

    assert draft.failure.trace.script
    root, parts = package_root(Path(os.path.abspath(Path(draft.directory, test.path))))
    *owners, name = test.name.partition("[")[0].split("::")
    node = f"{portable(test.path)}::{test.name}"
    under_pytest = draft.failure.trace.script.under_pytest
    return {
        "source": "",
        "title": node,
        "is_async": _is_async(Path(draft.directory, test.path).read_text(errors="replace"), name),
        "folders": [*map(portable, test.import_path), portable(root)],
        "arguments": test.arguments and _expression(known.mask().text(repr([*test.arguments]))),
        "node": node if under_pytest else "",
        "module": "" if under_pytest else ".".join(parts).removesuffix(".__init__"),
        "function": ".".join(["module", *owners]) + "()" * bool(owners) + f".{name}",
    }


def thread_name(turn: Turn) -> str:
    return "main" if turn.thread == "0" else turn.thread.removeprefix("0.")


def _entry(turn: Turn, place: Place | None) -> _Entry:
    fields: dict[str, object] = {"thread": thread_name(turn)}
    doings = []
    if turn.wakes:
        fields["wakes"] = turn.wakes
        doings.append(f"wakes from a wait of {turn.wakes:g} s")
    if turn.delay:
        fields["delay"] = turn.delay
        doings.append(f"loses {turn.delay:g} s")
    if turn.collects:
        fields["collects"] = True
        doings.append("collects garbage")
    if place:
        fields |= {"in": place.function, "before": place.source}
        fields |= {"step": place.step} if place.step else {}
        fields |= {"time": place.time} if place.time > 1 else {}
        doings.append(f"stops {'in the middle of' if place.step else 'at'} {place.where}")
    else:
        doings.append("runs as far as it can")
    return _Entry(f"{turn.label} {', and '.join(doings)}.", fields)


def _expression(source: str, is_imported: bool = False) -> str:
    """An input's source, with its classes taken from the test's module, and secrets left out."""

    class Rewriting(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return ast.Attribute(ast.Name("module"), node.id) if is_imported else node

        def visit_Constant(self, node: ast.Constant) -> ast.expr:
            if not isinstance(node.value, str) or len(parts := _MASK.split(node.value)) == 1:
                return node
            texts = (f"os.environ[{p!r}]" if i % 2 else repr(p) for i, p in enumerate(parts) if p)
            return ast.parse(" + ".join(texts), mode="eval").body

    try:
        return ast.unparse(Rewriting().visit(ast.parse(source, mode="eval")))
    except SyntaxError:
        raise CannotForce(f"the input {source} cannot be written as Python.") from None


def _literal(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str) and value.isprintable() and '"' not in value:
        return json.dumps(value, ensure_ascii=False)
    return repr(value)


def _fields(fields: dict[str, object]) -> str:
    return _wrapped(f"{_literal(name)}: {_literal(value)}" for name, value in fields.items())


def _wrapped(items: Iterable[str]) -> str:
    lines = [""]
    for item in items:
        if lines[-1] and len(f"     {lines[-1]}, {item}}},") > _WIDTH:
            lines.append("")
        lines[-1] += f", {item}" if lines[-1] else item
    return "{" + ",\n     ".join(lines) + "}"


def _comment(text: str) -> str:
    """On one line, and not too long."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return shown if len(shown) <= 2 * _WIDTH else f"{shown[: 2 * _WIDTH]}..."


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(literal=_literal, fields=_fields, comment=_comment)
    return environment.get_template("test.py.jinja")
