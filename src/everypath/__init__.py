"""Runs an ordinary test under every thread schedule and every input.

PYTEST_DONT_REWRITE
"""

import sys

if sys.version_info >= (3, 15) and sys.get_lazy_imports() == "all":
    # `-X lazy_imports=all` is meant for the tested code. Our hooks must not import in mid-run.
    _earlier = sys.get_lazy_imports_filter()

    def _is_lazy(importer: str, *rest: object) -> bool:
        is_ours = str(importer).partition(".")[0] == __name__
        return not is_ours and (_earlier is None or bool(_earlier(importer, *rest)))

    sys.set_lazy_imports_filter(_is_lazy)

from everypath.calls import assume, atomic, integer, scale, together

# Not typing's, which is slow to load: until this module ends, the command cannot handle Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from everypath.api import DeadlockError, EverypathError, Result, check, explore, replay

__all__ = [
    "DeadlockError",
    "EverypathError",
    "Result",
    "assume",
    "atomic",
    "check",
    "explore",
    "integer",
    "replay",
    "scale",
    "together",
]

if not TYPE_CHECKING:
    # Most importers are tests that want only the calls above, so the rest loads on first use.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from everypath import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__


del TYPE_CHECKING
