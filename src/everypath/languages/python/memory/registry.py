"""The one table of models, from a callable's name to what stands in for it in a run.

An owner is a module, a class as `module.Class`, a kind of object as `<list>` or `module.<list>`, or
`*`. A name is that of a function, method or constructor, or `*` for any other. An exact name wins
over `*`, and then the narrower owner wins. A model of None means that the call is made as it is.

Four names stand for uses that are no call. Their models get an object in place of the function:
`<with>` gives the stand-in for a `with` statement, `<file>` gives the file that C code touches when
it uses the object, `<field>` gives what else assigning an attribute touches, and `*.<text>`
corrects a text that C code made of some values.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from operator import attrgetter
from types import FunctionType
from typing import Any, Protocol, TypeVar

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.kinds import Traits
from everypath.model.accesses import Site


class Model(Protocol):
    """A C method's object is `function.__self__`. A Python method's is the first of `args`."""

    def __call__(self, site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any: ...


Declared = TypeVar("Declared")

table: dict[str, Any] = {}


def declare(owners: str, entries: dict[str, Any]) -> None:
    """Several owners, or several names in a key, have spaces between them."""
    for owner in owners.split():
        for names, model in entries.items():
            for name in names.split():
                assert f"{owner}.{name}" not in table, f"{owner}.{name} has two models"
                table[f"{owner}.{name}"] = model


def models(owners: str, names: str) -> Callable[[Declared], Declared]:
    """`declare`, as a decorator."""

    def decorate(model: Declared) -> Declared:
        declare(owners, {names: model})
        return model

    return decorate


def precede(owner: str, names: str, check: Callable[..., None]) -> None:
    """Call `check` with the arguments before each of these models, which are another file's."""
    for name in names.split():
        table[f"{owner}.{name}"] = partial(_after_check, check, table[f"{owner}.{name}"])


def _after_check(check: Any, model: Model, site: Site, function: Any, /, *args: Any) -> Any:
    check(*args)
    return model(site, function, *args)


@cache
def of_function(module: str, name: str) -> Model | None:
    origin = "<stdlib>" if module.partition(".")[0] in sys.stdlib_module_names else "<extension>"
    return _find([module, origin], name, "*")


def of_method(traits: Traits, *names: str) -> Model | None:
    """The model under the first of these names that has one."""
    kind = f"<{kinds.NAMES[traits.kind]}>"
    return _find([*_classes(traits), f"{traits.base.__module__}.{kind}", kind, "*"], *names)


def of_class_method(traits: Traits, name: str) -> Model | None:
    return _find([*_classes(traits), "<class>", "*"], name, "<other>")


@cache
def of_python_function(site: Site) -> Callable[..., Any]:
    """It is entered first, so its site is its own name. Its model can call it with hooks off."""
    module, _, name = site.partition(":")

    def unobserved(*args: Any, **kwargs: Any) -> Any:
        with Unobserved():
            return attrgetter(name)(sys.modules[module])(*args, **kwargs)

    return partial(table[f"{module}.{name}"], site, unobserved)


def loaded_python_functions() -> Iterator[FunctionType]:
    for name in table:
        module, *path = name.split(".")
        found: object = sys.modules.get(module)
        for each in path:
            found = getattr(found, "__dict__", {}).get(each)
        if type(found) is FunctionType:
            yield found


def _classes(traits: Traits) -> list[str]:
    """`object` counts only for a plain object, since every other class has it too."""
    classes = kinds.class_mro(traits.base)[:-1] or [object] * (traits.kind == kinds.PLAIN)
    return [f"{cls.__module__}.{cls.__name__}" for cls in classes]


def _find(owners: list[str], *names: str) -> Model | None:
    keys = [f"{owner}.{name}" for name in names for owner in owners]
    return next((table[key] for key in keys if key in table), None)
