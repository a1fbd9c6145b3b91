"""An input's value as JSON, for cases, checkpoints and other processes."""

import re
from typing import Any

from everypath.model.terms import Value, is_vast
from everypath.system.secrets.references import Referring

# JSON would join these two lone surrogates into one character.
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")


def encode_value(value: Value) -> object:
    """Pass it through `referring` first, so that no secret is written."""
    if isinstance(value, Referring):
        return value.document
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, str):
        return {"codes": list(map(ord, value))} if _SURROGATE_PAIR.search(value) else value
    return {"hex": hex(value)} if is_vast(value) else value


def decode_value(stored: Any) -> Value:
    """Raises `KeyError`, `TypeError`, `ValueError` or `OverflowError` if it is damaged."""
    if isinstance(stored, int | str):
        return stored
    if not isinstance(stored, dict):
        raise TypeError(f"{stored!r:.40} cannot be the value of an input")
    if "parts" in stored:
        return Referring.of(stored)
    if "codes" in stored:
        return "".join(map(chr, stored["codes"]))
    return int(stored["hex"], 16) if "hex" in stored else bytes.fromhex(stored["bytes"])
