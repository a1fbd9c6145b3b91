"""From this folder: everypath locate durations.py --pytest"""

import pytest
from durations import add, parse, spell


@pytest.mark.parametrize(("text", "seconds"), [("45s", 45), ("1h 30m", 5_400), ("1.5M", 90)])
def test_reading(text, seconds):
    assert parse(text) == seconds


def test_nonsense_is_refused():
    with pytest.raises(ValueError, match="no duration"):
        parse("soon")


def test_writing():
    assert spell(0) == "0s"
    assert spell(90_061) == "1d 1h 1m 1s"


def test_minutes_carry():
    assert add("40m", "50m") == "1h 30m"


def test_a_timesheet():
    assert add("2h", "1.25h") == "3h 15m"
