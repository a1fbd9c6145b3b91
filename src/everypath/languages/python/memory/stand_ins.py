"""Stand-ins for a list or a mapping, for C code that takes one item at a time and holds no lock."""

from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory.accesses import hook, hooked
from everypath.model.accesses import Site


class Items:
    """Each use goes through the hooks, as if Python code had made it."""

    __slots__ = ("_deeply", "_site", "_source")

    def __init__(self, source: Any, site: Site, deeply: bool = False) -> None:
        """`deeply` says that C code looks into each item too."""
        self._deeply = deeply
        self._source = source
        self._site = site

    def __len__(self) -> int:
        return int(hooked(len, self._site)(self._source))

    def __getitem__(self, key: Any) -> Any:
        value = hook("item")(self._source, self._site)[key]
        return hook("look_deeply")(value, self._site) if self._deeply else value

    def __setitem__(self, key: Any, value: Any) -> None:
        hook("item")(self._source, self._site)[key] = value

    def __getattr__(self, name: str) -> Any:
        return hooked(getattr(self._source, name), self._site)


class Keys(Items):
    """For a merge, which lists the keys and then looks each one up."""

    __slots__ = ()

    def keys(self) -> Any:
        keys = hooked(self._source.keys, self._site)()
        return keys if type(keys) is list else list(hook("iterate")(keys, self._site))

    def pairs(self) -> list[tuple[Any, Any]]:
        keys = self.keys()
        return [(key, self[key]) for key in keys]


class Field:
    """For an argument of `str.format`, whose fields can name attributes and items."""

    __slots__ = ("_held",)

    def __init__(self, value: Any, site: Site) -> None:
        _hold(self, (value, site))

    def __getattribute__(self, name: str) -> "Field":
        value, site = _held(self)
        return Field(getattr(hook("read_named")(value, name, site), name), site)

    def __getitem__(self, key: Any) -> "Field":
        value, site = _held(self)
        return Field(hook("item")(value, site)[key], site)

    def __format__(self, specification: str) -> str:
        value, site = _held(self)
        return str(hook("field")(value, -1, specification, site))

    def __str__(self) -> str:
        value, site = _held(self)
        return str(hooked(str, site)(value))

    def __repr__(self) -> str:
        value, site = _held(self)
        return str(hooked(repr, site)(value))


_held, _hold = vars(Field)["_held"].__get__, vars(Field)["_held"].__set__


def is_keyed_lazily(source: object) -> bool:
    """Whether a format that names keys needs `Items`, since it looks each one up by itself."""
    traits = traits_of(source)
    is_mapping = traits.kind in (kinds.DICT, kinds.VIEW) or traits.base in FROZEN_DICTS
    return live.on and not live.symbolic and is_mapping


def is_merged_by_key(source: object) -> bool:
    """Whether `dict(source)` needs `Keys`. A dict with a dict's own iterator is copied whole."""
    traits = traits_of(source)
    is_plain = traits.kind == kinds.DICT and traits.member("__iter__") is dict.__iter__
    is_plain |= traits.base in FROZEN_DICTS and traits.is_native("__iter__")
    return not is_plain and traits.member("keys") is not None
