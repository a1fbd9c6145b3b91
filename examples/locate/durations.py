"""Reads and writes durations such as "1h 30m". One of these functions has a fault."""

import re

UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def split_terms(text):
    terms = re.findall(r"([\d.]+)\s*([a-z])", text.lower())
    if not terms:
        raise ValueError(f"no duration in {text!r}")
    return terms


def parse_amount(digits):
    whole, _, fraction = digits.partition(".")
    if not fraction:
        return int(whole)
    return int(whole or 0) + int(fraction) / 10


def parse(text):
    return sum(parse_amount(digits) * UNITS[unit] for digits, unit in split_terms(text))


def spell(seconds):
    terms = []
    for unit, size in UNITS.items():
        count, seconds = divmod(int(seconds), size)
        if count:
            terms.append(f"{count}{unit}")
    return " ".join(terms) or "0s"


def add(*texts):
    return spell(sum(map(parse, texts)))
