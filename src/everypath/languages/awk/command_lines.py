"""Finds the program in an awk's arguments. Every other argument is left as it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Literal

_LONG_FOR_SHORT: Final = {
    "--file": "-f",
    "--field-separator": "-F",
    "--assign": "-v",
    "--source": "-e",
    "--include": "-i",
    "--load": "-l",
    "--exec": "-E",
    "--sandbox": "-S",
    "--help": "-h",
    "--usage": "-h",
    "--version": "-V",
    "--copyright": "-C",
    "--debug": "-D",
    "--dump": "-d",
    "--dump-variables": "-d",
    "--gen-pot": "-g",
    "--pretty-print": "-o",
    "--profile": "-p",
}
_WORDS: Final = {"-version": "-V", "-safe": "-S", "-csv": "-k"}
_GOAWK_WORDS: Final = ("-coverprofile", "-covermode", "-cpuprofile", "-memprofile")
_GAWK_CLUSTER: Final = re.compile(r"-[bcIkMnNOPrst]*(.)", re.DOTALL)
# With these, the awk runs no program, or shows it, or would forbid writing the counts.
_OBSTACLES: Final = frozenset("-h -V -C -D -d -g -o -p -S -coverprofile".split())
_QUESTIONS: Final = ("-h", "-V", "-C")  # no program is run, so none goes unmeasured


@dataclass(frozen=True, slots=True)
class Option:
    name: str  # in its short spelling, if it has one
    value: str | None  # the end of the last of its arguments
    after: int  # the index of the argument after it


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of the program: the end of the argument at `index` names it, or is it."""

    kind: Literal["file", "library", "inline"]
    value: str
    index: int


@dataclass(frozen=True, slots=True)
class CommandLine:
    arguments: tuple[str, ...]
    pieces: tuple[Piece, ...]
    obstacle: str = ""  # a flag under which nothing can be measured

    def respelled(self, values: Mapping[Piece, str]) -> list[str]:
        """The arguments, with other values for some of the pieces."""
        arguments = list(self.arguments)
        for piece, value in values.items():
            arguments[piece.index] = arguments[piece.index].removesuffix(piece.value) + value
        return arguments


def read(arguments: Sequence[str], family: str) -> CommandLine:
    pieces: list[Piece] = []
    index = 0
    while option := option_at(arguments, index, family):
        name, value = option.name, option.value
        if name in _OBSTACLES and (name, family) != ("-o", "goawk"):
            flag = "" if name in _QUESTIONS else " ".join(arguments[index : option.after])
            return CommandLine(tuple(arguments), (), flag)
        index = option.after
        if value is not None and name in ("-f", "-E", "-e"):
            pieces.append(Piece("inline" if name == "-e" else "file", value, index - 1))
        elif value is not None and (name, family) == ("-i", "gawk"):
            pieces.append(Piece("library", value, index - 1))
        if name == "-E":
            break
    if all(piece.kind == "library" for piece in pieces):
        index += list(arguments[index : index + 1]) == ["--"]
        if index >= len(arguments):
            return CommandLine(tuple(arguments), ())
        pieces.append(Piece("inline", arguments[index], index))
    return CommandLine(tuple(arguments), tuple(pieces))


def option_at(arguments: Sequence[str], index: int, family: str) -> Option | None:
    """None where the options have ended."""
    word = arguments[index] if index < len(arguments) else ""
    if not word.startswith("-") or word in ("-", "--"):
        return None
    if word in _WORDS:
        return Option(_WORDS[word], None, index + 1)
    if word.startswith("-W"):
        # The same as `--`, with or without a space after it.
        index += word == "-W"
        word = "--" + "".join(arguments[index : index + 1]).removeprefix("-W")
    head, equals, tail = word.partition("=")
    if word.startswith("--") or head in _GOAWK_WORDS:
        name, attached = _unabbreviated(head, family), tail if equals else None
    else:
        cluster = _GAWK_CLUSTER.match(word) if family == "gawk" else None
        size = cluster.end() if cluster else 2
        name, attached = "-" + word[size - 1], word[size:] or None
    valued = "-f -F -v -e -i -l -E" + (" -o -N" if family == "goawk" else "")
    if attached is None and name in (*valued.split(), *_GOAWK_WORDS):
        return Option(name, next(iter(arguments[index + 1 : index + 2]), None), index + 2)
    return Option(name, attached, index + 1)


def _unabbreviated(name: str, family: str) -> str:
    if family == "mawk" and name in ("--i", "--s", "--p"):  # interactive, sprintf, posix_space
        return name
    meanings = {short for long, short in _LONG_FOR_SHORT.items() if long.startswith(name)}
    return meanings.pop() if len(meanings) == 1 else name
