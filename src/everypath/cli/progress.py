"""The progress of a search, on standard error: a live line on a terminal, or a rare plain one."""

import os
import sys
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

import click

from everypath.model.results import Progress
from everypath.report.lines import printable
from everypath.report.text import progress_text
from everypath.system.secrets.known import masked_name

if TYPE_CHECKING:
    from rich.live import Live

_LIVE_AFTER = 0.4  # most tests are over by then, and never pay for importing rich
_PLAIN_EVERY = 30.0


class Meter:
    def __init__(self) -> None:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._can_redraw = is_terminal and os.environ.get("TERM") != "dumb"
        self._live: Live | None = None
        self._since = monotonic()
        self._noticed: set[str] = set()

    def show(self, target: str, progress: Progress) -> None:
        for notice in progress.notices:
            if notice not in self._noticed:
                self._noticed.add(notice)
                self.clear()
                click.echo("\n  ".join(map(printable, notice.splitlines())), err=True)
        self.say(lambda: progress_text(masked_name(target), progress))

    def say(self, text: Callable[[], str]) -> None:
        waited = monotonic() - self._since
        if self._can_redraw and waited >= _LIVE_AFTER:
            self._draw(text())
        elif waited >= _PLAIN_EVERY:
            click.echo(text(), err=True)
            self._since = monotonic()

    def clear(self) -> None:
        if self._live is not None:
            self._live.stop()
            self._live = None
        self._since = monotonic()

    def _draw(self, text: str) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        if self._live is None:
            self._live = Live(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        line = Text(text, "dim")
        # Room for the ^C that the terminal echoes: if that wraps, the line is never erased.
        line.truncate(self._live.console.width - 5, overflow="ellipsis")
        self._live.update(line, refresh=True)
