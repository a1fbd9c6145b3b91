"""Whether a call of a text stream runs no Python code but that of a standard codec.

The stream's encoder and decoder are its own, and it uses them only under its lock. So their code
is a part of the call's one step, and is run with the hooks off.
"""

import codecs
import io
from types import FunctionType
from typing import Any

from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.kinds import ATOMS, class_mro, class_namespace, traits_of
from everypath.languages.python.instrument.selection import package_of
from everypath.languages.python.memory.accesses import Native

_BUFFERED = io.BufferedReader, io.BufferedWriter, io.BufferedRandom
# The stream's C code looks these up, in itself and in the streams beneath it.
_CALLED = frozenset(dir(io.BufferedRandom) + dir(io.FileIO) + ["__getattr__"]) - frozenset(
    "__init__ __new__ __doc__ __dict__ __module__ __repr__ name mode".split()
)
_HANDLERS = {
    name: codecs.lookup_error(name)
    for name in "strict ignore replace backslashreplace surrogateescape surrogatepass".split()
}


def runs_only_its_codec(stream: Any, args: tuple[Any, ...]) -> bool:
    if traits_of(stream).base is not io.TextIOWrapper or not ATOMS.issuperset(
        map(id, map(type, args))
    ):
        return False
    with Unobserved():
        try:
            return _has_only_c_layers(stream) and _has_standard_codec(stream)
        except (ValueError, LookupError, AttributeError):  # such as one that is detached
            return False


def with_own_codec(method: Native, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with Unobserved():
        return method(*args, **kwargs)


def _field(stream: Any, name: str) -> Any:
    return vars(io.TextIOWrapper)[name].__get__(stream)


def _has_only_c_layers(stream: Any) -> bool:
    classes = class_mro(type(stream))
    spaces = [class_namespace(cls) for cls in classes[: classes.index(io.TextIOWrapper)]]
    if not all(map(_CALLED.isdisjoint, spaces)):
        return False
    layers = [stream, _field(stream, "buffer")]
    while type(layers[-1]) in _BUFFERED:
        layers.append(layers[-1].raw)
    is_plain = type(layers[-1]) in (io.BytesIO, io.FileIO)
    return is_plain and all(_CALLED.isdisjoint(vars(layer)) for layer in layers)


def _has_standard_codec(stream: Any) -> bool:
    errors = _field(stream, "errors")
    if codecs.lookup_error(errors) is not _HANDLERS[errors]:
        return False
    codec = codecs.lookup(_field(stream, "encoding"))
    return _is_standard(codec.incrementalencoder) and _is_standard(codec.incrementaldecoder)


def _is_standard(coder: Any) -> bool:
    """A test may have patched one of its methods."""
    if type(coder) is not type or not coder.__module__.startswith("encodings."):
        return False
    members = [m for cls in class_mro(coder)[:-1] for m in class_namespace(cls).values()]
    files = {m.__code__.co_filename for m in members if type(m) is FunctionType}
    is_plain = all(traits_of(m).is_native("__call__") for m in members if callable(m))
    return is_plain and all(package_of(file) in ("codecs", "encodings") for file in files)
