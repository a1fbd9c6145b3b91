"""Functions for `everypath paths`. Each assert here is also an annotation for `paths prove`."""


def days_in(month: int, year: int):
    if month == 2:
        is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        if is_leap:
            return 29
        return 28
    if month == 4 or month == 6 or month == 9 or month == 11:
        return 30
    if month == 2 and year < 0:
        return 0
    return 31


def sum_below(n: int):
    assert n >= 0
    total = 0
    for i in range(n):
        assert 2 * total == i * (i - 1)
        total += i
    assert 2 * total == n * (n - 1)
    return total
