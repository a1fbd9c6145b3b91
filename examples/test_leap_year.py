"""Inputs without threads: the solver finds the one day on which this loop goes wrong."""

from typing import Annotated

from annotated_types import Interval

Day = Annotated[int, Interval(ge=1, le=3650)]


def days_in(year):
    return 366 if year % 4 == 0 else 365


def year_and_day(days):
    """Turn a count of days, where 1 is 1 January 2021, into a year and a day of that year."""
    year = 2021
    while days > 365:
        days -= days_in(year)
        year += 1
    return year, days


def test_day_is_within_its_year(days: Day):
    year, day = year_and_day(days)
    assert 1 <= day <= days_in(year)
