"""Which tests cannot be run as several copies at once."""

import inspect

import pytest

from everypath.pytest_plugin.leads import names_in

# Each changes or watches something that the whole process shares.
_FIXTURES = frozenset(
    """capsys capsysbinary capteesys capfd capfdbinary caplog monkeypatch recwarn mocker
    subtests""".split()
)
_CALLS = frozenset(
    """patch warns deprecated_call catch_warnings assertWarns assertWarnsRegex assertLogs
    assertNoLogs subTest redirect_stdout redirect_stderr chdir freeze_time""".split()
)


def why_not_copied(item: pytest.Function) -> str:
    if item.get_closest_marker("thread_unsafe"):
        return "it is marked thread_unsafe"
    if inspect.iscoroutinefunction(item.function):
        return "async tests are not copied"
    code = getattr(inspect.unwrap(item.function), "__code__", None)
    shared = _FIXTURES.intersection(item._fixtureinfo.argnames)
    shared |= _CALLS & names_in(code) if code else set()
    shared |= {"patch"} if hasattr(item.function, "patchings") else set()
    return f"copies of it cannot share {min(shared)}" if shared else ""
