"""Runs an ordinary test under every thread schedule and every input.

PYTEST_DONT_REWRITE
"""

from everypath.calls import assume, atomic, integer, scale, together

# Not typing's, which is slow to load: until this module ends, the command cannot handle Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from everypath.api import DeadlockError, EverypathError, Result, explore, replay

__all__ = [
    "DeadlockError",
    "EverypathError",
    "Result",
    "assume",
    "atomic",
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
