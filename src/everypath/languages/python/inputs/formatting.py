"""`str`, `repr`, `format`, `%` and f-strings. They pin nothing until their text is inspected."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Final

from everypath.languages.python.inputs.containers import plain_inside
from everypath.languages.python.inputs.integers import SymbolicInt
from everypath.languages.python.inputs.numerals import numeral
from everypath.languages.python.inputs.proxies import SHOWN, Proxy, for_text, is_proxy, peek, plain
from everypath.languages.python.inputs.strings import METHODS, SymbolicStr, deferred, joined

CONVERSIONS: Final[dict[int, Callable[[Any], str]]] = {
    ord("s"): str,
    ord("r"): repr,
    ord("a"): ascii,
}
# With one of these fields, whether `%` raises depends on the values.
_CHECKED_FIELD: Final = re.compile(r"%(?:\(.*?\))?[-+#. \d]*(?:\*|[hlL]?c)")


def rendered(make: Callable[[], Any]) -> Any:
    """The text that `make` gives, tied to the proxies that it wrote into it."""
    shown: list[Proxy] = []
    token = SHOWN.set(shown)
    try:
        text = make()
    except Exception:
        for proxy in shown:  # one of their values may be what it objects to
            plain(proxy)
        raise
    finally:
        SHOWN.reset(token)
    if type(text) in (str, bytes):
        return deferred(text, shown)
    for proxy in shown:  # a subclass cannot be stood in for
        plain(proxy)
    return text


def undeferred(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A call whose text pins what it shows, even within a `__repr__` that is being rendered."""
    token = SHOWN.set(None)
    try:
        return function(*args, **kwargs)
    finally:
        SHOWN.reset(token)


def unpinned(function: Callable[[Any], str], value: object) -> str:
    """`str` or `repr` of anything that may hold proxies, for a report."""
    token = SHOWN.set([])
    try:
        return function(value)
    finally:
        SHOWN.reset(token)


def converted(function: Callable[[Any], str], value: Any) -> Any:
    """`str`, `repr` or `ascii`."""
    kind: type = type(value)
    if kind is SymbolicInt:
        return numeral(value)
    if kind is SymbolicStr and function is str:
        return value
    return rendered(lambda: function(value))


def with_spec(value: Any, spec: Any = "") -> Any:
    spec = plain(spec)
    kind: type = type(value)
    if kind is SymbolicInt and spec in ("", "d"):
        return numeral(value)
    if kind is SymbolicStr and spec in ("", "s"):
        return value
    return rendered(lambda: format(value, spec))


def formatted(parts: Sequence[str | tuple[Any, int, Any]]) -> Any:
    """An f-string, from its literal parts and its (value, conversion, format spec) fields."""
    pieces = []
    for part in parts:
        if isinstance(part, tuple):
            value, conversion, spec = part
            if conversion in CONVERSIONS:
                value = converted(CONVERSIONS[conversion], value)
            pieces.append(with_spec(value, "" if spec is None else spec))
        else:
            pieces.append(part)
    if len(pieces) == 1:
        return pieces[0]
    return joined("", pieces) if any(map(is_proxy, pieces)) else "".join(pieces)


def interpolated(template: Any, values: Any) -> Any:
    """`template % values`."""
    template = plain(template)
    text = template if type(template) is str else template.decode("latin-1")
    if _CHECKED_FIELD.search(text):
        return undeferred(template.__mod__, plain_inside(values))

    def make() -> Any:
        if type(values) is dict:
            return template % {name: _if_named(name, text, item) for name, item in values.items()}
        if isinstance(values, tuple):
            return template % tuple(map(for_text, values))
        return template % for_text(values)

    return rendered(make)


def _if_named(name: object, template: str, value: Any) -> Any:
    return for_text(value) if type(name) is not str or f"({name})" in template else value


def _format(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    text = plain(template)
    # A field inside a format spec is read, not only shown.
    if any("{" in field.partition(":")[2] for field in text.replace("{{", "").split("}")):
        return undeferred(text.format, *args, **kwargs)
    return rendered(lambda: text.format(*args, **kwargs))


def printed(function: Callable[..., None], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """`print`, to a stream that is never read back."""
    texts = [unpinned(str, value) for value in args]
    function(*texts, **{name: peek(value) for name, value in kwargs.items()})


METHODS.update(
    format=_format,
    format_map=lambda template, values: undeferred(plain(template).format_map, values),
    __mod__=interpolated,
)
