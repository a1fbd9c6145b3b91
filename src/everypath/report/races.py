"""The unsynchronised accesses that a search met."""

from collections.abc import Sequence

from everypath.model.races import DataRace, RacingAccess
from everypath.report.lines import Line, Style, counted, line
from everypath.system.file_names import file_name


def race_summary(races: Sequence[DataRace], width: int) -> list[Line]:
    """One line at most."""
    places = ", ".join(dict.fromkeys(_place(side) for race in races for side in race))
    text = f"  {counted(len(races), 'data race')} met (see --races), at {places}"
    return [line((text, Style.FAINT), width=width)] if races else []


def race_lines(races: Sequence[DataRace]) -> list[Line]:
    """Each on a line of its own."""
    title = [line("  ", (f"{counted(len(races), 'data race')} met:", Style.STRONG))] * bool(races)
    return title + [line("    ", _side(one), "  and  ", _side(other)) for one, other in races]


def _place(access: RacingAccess) -> str:
    return f"{file_name(access.file)}:{access.line}"


def _side(access: RacingAccess) -> str:
    return f"{'write' if access.writes else 'read'} at {_place(access)} in {access.function}"
