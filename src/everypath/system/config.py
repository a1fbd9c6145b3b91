"""`[tool.everypath]` in pyproject.toml. Each command takes the keys that are flags of its own."""

from typing import Any, Final

from everypath.model.errors import EverypathError
from everypath.model.options import FLAGS

FILE: Final = "pyproject.toml"
FOR_PYTEST: Final = frozenset([*FLAGS, "pythonpath", "jobs", "cover", "html", "total"])
KEYS: Final = FOR_PYTEST | frozenset(
    """classpath cluster send checkpoint bound limit criterion port no_browser tests expected
    reference method centrality no_source_diff main cflags awk timeout profile mode fail_under
    fail_under_branches include omit""".split()
)


class SettingsError(EverypathError):
    """The table cannot be read, or holds something wrong."""


def read_table(path: str) -> dict[str, Any]:
    """With underscores in its keys. A file that never mentions us is not even parsed."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if "everypath" not in text:
            return {}
        import tomllib

        tools = tomllib.loads(text).get("tool")
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from None
    table = tools.get("everypath", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise SettingsError(f"{path}: [tool.everypath] must be a table")
    for key, value in table.items():
        if key.replace("-", "_") not in KEYS:
            raise SettingsError(f"{path}: [tool.everypath] has no key {key!r}.{_hint(key)}")
        if any(map(_cannot_be_typed, value if isinstance(value, list) else [value])):
            raise SettingsError(f"{path}: {key} in [tool.everypath] holds what no flag can take.")
    return {key.replace("-", "_"): value for key, value in table.items()}


def _cannot_be_typed(value: object) -> bool:
    try:
        return "\0" in str(value)
    except ValueError:  # a number too long to write
        return True


def _hint(key: str) -> str:
    from difflib import get_close_matches

    near = get_close_matches(key.lower(), KEYS, n=1)
    return f" Did you mean {near[0].replace('_', '-')!r}?" if near else ""
