"""Saves a value that holds a secret as the variable's name, so that it can be made again."""

from collections.abc import Callable, Iterable
from typing import Any, Final, Self

from everypath.model.errors import CaseError
from everypath.model.terms import Value, is_vast
from everypath.system.secrets.finding import Form
from everypath.system.secrets.judging import SHORTEST
from everypath.system.secrets.known import Variable, known
from everypath.system.secrets.masks import Mask
from everypath.system.secrets.spellings import is_spelling, spell

_TYPES: Final = ("str", "bytes", "int")


class Referring(str):
    """Stands in a plan for such a value. Its `document` is JSON: text and references, in order."""

    document: dict[str, Any]

    @classmethod
    def of(cls, document: dict[str, Any]) -> Self:
        """Raises ValueError if the document is not one of ours."""
        parts = document.get("parts")
        if document.get("type") not in _TYPES or not isinstance(parts, list):
            raise ValueError("a value has no type, or no parts")
        if not all(isinstance(part, str) or _is_reference(part) for part in parts):
            raise ValueError("a value refers to a variable in a way that is not known")
        made = cls("".join(p if isinstance(p, str) else f"<${p['variable']}>" for p in parts))
        made.document = document
        return made

    def is_known(self, assigned: Iterable[Variable]) -> bool:
        references = [part for part in self.document["parts"] if isinstance(part, dict)]
        return all(
            len(known.values(each["variable"], assigned)) > each.get("earlier", 0)
            for each in references
        )


def referring(value: Value, mask: Callable[[], Mask]) -> Value:
    """The value itself, if it holds no secret. Most are too short for the mask to be made."""
    if isinstance(value, Referring | bool) or is_vast(value):
        return value
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    if len(text) < SHORTEST or not (finds := mask().find(text)):
        return value
    parts: list[object] = []
    done = 0
    for start, stop, forms in finds:
        parts += text[done:start], _reference(forms[0], text[start:stop])
        done = stop
    parts.append(text[done:])
    return Referring.of({"type": type(value).__name__, "parts": list(filter(None, parts))})


def resolved(value: Value, assigned: Iterable[Variable] = ()) -> Value:
    if not isinstance(value, Referring):
        return value
    kind, parts = value.document["type"], value.document["parts"]
    text = "".join(part if isinstance(part, str) else _text(part, assigned) for part in parts)
    try:
        return int(text) if kind == "int" else text.encode("latin-1") if kind == "bytes" else text
    except ValueError:
        raise CaseError(f"it was saved with {value}, which is no longer of type {kind}.") from None


def _reference(form: Form, piece: str) -> dict[str, object]:
    start = form.text.find(piece)
    details = {
        "earlier": form.secret.earlier,
        "part": list(form.part or ()),
        "spelling": list(form.spelling),
        "slice": [] if piece == form.text else [start, start + len(piece)],
    }
    return {"variable": form.secret.name} | {key: each for key, each in details.items() if each}


def _is_reference(part: object) -> bool:
    match part:
        case {"variable": str(), **details}:
            return all(_is_detail(key, each) for key, each in details.items())
    return False


def _is_detail(key: object, detail: object) -> bool:
    match key, detail:
        case "earlier", int(count):
            return count >= 0
        case "part" | "slice", [int(), int()]:
            return True
        case "spelling", [*names]:
            return len(names) <= 2 and all(map(is_spelling, names))
    return False


def _text(reference: dict[str, Any], assigned: Iterable[Variable]) -> str:
    name = reference["variable"]
    if not (values := known.values(name, assigned)):
        raise CaseError(f"it was saved without the value of {name}. Set that variable.")
    value = values[min(reference.get("earlier", 0), len(values) - 1)]
    part = value[slice(*reference.get("part", [None]))]
    return spell(part, reference.get("spelling", ()))[slice(*reference.get("slice", [None]))]
