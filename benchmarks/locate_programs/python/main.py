"""Answers questions about semantic versions, one on each line of standard input."""

import sys


class BadInputError(Exception):
    pass


def parse_number(text):
    if not text.isdigit() or (len(text) > 1 and text[0] == "0"):
        raise BadInputError(f"{text!r} is not a number")
    return int(text)


def parse_labels(text):
    if not text:
        return ()
    return tuple(int(part) if part.isdigit() else part for part in text.split("."))


def next_labels(labels):
    if not labels:
        return ("rc", 1)
    if isinstance(labels[-1], int):
        return (*labels[:-1], labels[-1] + 1)
    return (*labels, 1)


class Version:
    def __init__(self, major, minor, patch, labels=(), build=""):
        self.major, self.minor, self.patch = self.core = major, minor, patch
        self.labels, self.build = labels, build

    @classmethod
    def parse(cls, text):
        rest, _, build = text.removeprefix("v").partition("+")
        core, _, labels = rest.partition("-")
        parts = core.split(".")
        if len(parts) != 3:
            raise BadInputError(f"{text!r} needs three numbers")
        return cls(*map(parse_number, parts), parse_labels(labels), build)

    def key(self):
        labels = tuple((isinstance(label, str), label) for label in self.labels)
        return self.core, not self.labels, labels

    def order(self, other):
        ours, theirs = self.key(), other.key()
        return (ours > theirs) - (ours < theirs)

    def bump(self, part):
        major, minor, patch = self.core
        if part == "major":
            return Version(major + 1, 0, 0)
        if part == "minor":
            return Version(major, minor + 1, 0)
        if part == "patch":
            return Version(major, minor, patch + (not self.labels))
        if part == "pre":
            return Version(
                major, minor, patch if self.labels else patch + 1, next_labels(self.labels)
            )
        raise BadInputError(f"{part!r} is no part of a version")

    def __str__(self):
        text = ".".join(map(str, self.core))
        if self.labels:
            text += "-" + ".".join(map(str, self.labels))
        if self.build:
            text += "+" + self.build
        return text


class Bound:
    def __init__(self, operator, version):
        self.operator, self.version = operator, version

    def admits(self, version):
        order = version.order(self.version)
        if self.operator == ">=":
            return order >= 0
        if self.operator == "<=":
            return order <= 0
        return order == "<=>".index(self.operator) - 1


def caret(low):
    if low.major > 0:
        high = low.bump("major")
    elif low.minor > 0:
        high = low.bump("minor")
    else:
        high = low.bump("patch")
    return [Bound(">=", low), Bound("<", high)]


def tilde(low):
    return [Bound(">=", low), Bound("<", low.bump("minor"))]


def wildcard(text):
    fixed = [parse_number(part) for part in text.split(".")[:-1]]
    if not fixed:
        return []
    low = Version(*[*fixed, 0, 0][:3])
    return [Bound(">=", low), Bound("<", low.bump("major" if len(fixed) == 1 else "minor"))]


def parse_bounds(text):
    if text.startswith("^"):
        return caret(Version.parse(text[1:]))
    if text.startswith("~"):
        return tilde(Version.parse(text[1:]))
    if text.endswith("x"):
        return wildcard(text)
    if ".." in text:
        low, high = text.split("..")
        return [Bound(">=", Version.parse(low)), Bound("<=", Version.parse(high))]
    rest = text.lstrip("<=>")
    return [Bound(text.removesuffix(rest) or "=", Version.parse(rest))]


def allows_labels(bounds, version):
    for bound in bounds:
        if bound.version.labels and bound.version.core == version.core:
            return True
    return not version.labels


class Range:
    def __init__(self, text):
        self.choices = [
            [bound for part in choice.split(",") for bound in parse_bounds(part)]
            for choice in text.split("|")
        ]

    def admits(self, version):
        return any(
            allows_labels(bounds, version) and all(bound.admits(version) for bound in bounds)
            for bounds in self.choices
        )


def without_repeats(versions):
    seen = set()
    for version in versions:
        if version.key() not in seen:
            seen.add(version.key())
            yield version


def in_order(texts):
    return sorted(without_repeats(map(Version.parse, texts)), key=Version.key)


def matching(wanted, texts):
    admits = Range(wanted).admits
    return [version for version in map(Version.parse, texts) if admits(version)]


def compare(a, b):
    order = a.order(b)
    return "<=>"[order + 1]


def difference(a, b):
    for name, ours, theirs in zip(("major", "minor", "patch"), a.core, b.core, strict=True):
        if ours != theirs:
            return name
    return "pre" if a.labels != b.labels else "none"


def latest(wanted, texts):
    found = matching(wanted, texts)
    return max(found, key=Version.key) if found else "none"


def series(texts):
    groups = {}
    for version in in_order(texts):
        groups.setdefault(version.major, []).append(version)
    return "; ".join(f"{major}.x: {joined(group)}" for major, group in groups.items())


def joined(versions):
    return " ".join(map(str, versions)) or "none"


def answer(command, words):
    if command == "show":
        return Version.parse(words[0])
    if command == "compare":
        return compare(*map(Version.parse, words))
    if command == "diff":
        return difference(*map(Version.parse, words))
    if command == "bump":
        return Version.parse(words[1]).bump(words[0])
    if command == "sort":
        return joined(in_order(words))
    if command == "match":
        return joined(matching(words[0], words[1:]))
    if command == "latest":
        return latest(words[0], words[1:])
    if command == "series":
        return series(words)
    raise BadInputError(f"{command!r} is no command")


def run(lines):
    for line in lines:
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        try:
            print(answer(words[0], words[1:]))
        except BadInputError as error:
            print("error:", error)


if __name__ == "__main__":
    run(sys.stdin)
