"""Reads lines at a terminal, with history and completion."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import click

_REMEMBERED = 1_000


def typed_lines(completions: Callable[[str], list[str]]) -> Iterator[str]:
    """Until Ctrl-D. Ctrl-C drops the line that is being typed."""
    remember: Callable[[], None] | None = None
    with suppress(ImportError):  # Python can be built without it
        remember = _set_up(completions)
    while True:
        try:
            text = input("(debug) ")
        except KeyboardInterrupt:
            click.echo()
        except EOFError:
            click.echo()
            return
        else:
            if remember:
                remember()
            yield text


def _set_up(completions: Callable[[str], list[str]]) -> Callable[[], None]:
    import readline

    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    history = Path(state, "everypath", "history")

    def complete(start: str, index: int) -> str | None:
        words = completions(readline.get_line_buffer()[: readline.get_begidx()])
        matches = [f"{word} " for word in dict.fromkeys(words) if word.startswith(start)]
        return matches[index] if index < len(matches) else None

    def remember() -> None:
        with suppress(OSError):
            history.parent.mkdir(parents=True, exist_ok=True)
            readline.write_history_file(history)

    readline.set_completer(complete)
    readline.set_completer_delims(" ()=<>!+*/,")
    is_libedit = "libedit" in (readline.__doc__ or "")
    readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
    readline.set_history_length(_REMEMBERED)
    with suppress(OSError):
        readline.read_history_file(history)
    return remember
