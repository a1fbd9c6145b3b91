"""The tests file: on each line, shell-quoted arguments and perhaps `< FILE`."""

import codecs
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from everypath.model.errors import TargetError
from everypath.model.sources import Source, SourceError, read_bytes

_MAX_BYTES: Final = 50_000_000
# shlex cannot say whether a `<` was quoted, so words are cut out here and unquoted there.
_WORD: Final = re.compile(
    r"""[ \t]*+(?:\#.*|(?P<word><|(?:[^ \t<'"\\]++|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++)|$)""",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class ListedTest:
    name: str  # its line number
    arguments: tuple[str, ...]
    stdin: str
    expected: str | None  # the file with its right output


def read_tests(path: Path, expected: Path | None) -> list[ListedTest]:
    source = Source(str(path), _read(path))
    if expected is not None and not expected.is_dir():
        raise TargetError(f"--expected {expected}: there is no such folder.")
    folder, tests = str(path.parent), []
    for number, line in enumerate(source.text.removesuffix("\n").split("\n"), 1):
        arguments, stdin = _parse(source, number, line.removesuffix("\r"), folder)
        answer = None if expected is None else os.path.join(expected, f"{number}.out")
        is_answered = answer is not None and os.path.isfile(answer)
        if not (arguments or stdin or is_answered):
            continue
        if answer is not None and not is_answered:
            raise SourceError(source, number, 1, f"its expected output, {answer}, is missing")
        tests.append(ListedTest(str(number), tuple(arguments), stdin or os.devnull, answer))
    if not tests:
        raise TargetError(f"{path} holds no test. For one with no arguments, write `< /dev/null`.")
    return tests


def _read(path: Path) -> str:
    data = read_bytes(str(path), _MAX_BYTES)
    if b"\0" in data:
        raise TargetError(f"{path} holds a zero byte. If it is UTF-16, save it as UTF-8.")
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    return os.fsdecode(data.removeprefix(codecs.BOM_UTF8))


def _parse(source: Source, number: int, line: str, folder: str) -> tuple[list[str], str]:
    words: list[re.Match[str]] = []
    position = 0
    while position < len(line):
        if (match := _WORD.match(line, position)) is None:
            column = len(line) - len(line[position:].lstrip()) + 1
            raise SourceError(source, number, column, "this quote or backslash is never closed")
        words += [match] if match["word"] else []
        position = match.end()
    arguments, stdin = [], ""
    remaining = iter(words)
    for word in remaining:
        if word["word"] != "<":
            arguments.append(_unquoted(word["word"]))
            continue
        file = next(remaining, None)
        if stdin or file is None or file["word"] == "<":
            raise SourceError(source, number, word.end(), "a test takes one `< FILE` at most")
        stdin = os.path.join(folder, _unquoted(file["word"]))
        if os.path.isdir(stdin) or not os.access(stdin, os.R_OK):
            problem = "cannot be read" if os.path.exists(stdin) else "is missing"
            raise SourceError(
                source, number, file.start("word") + 1, f"the input file {stdin} {problem}"
            )
    return arguments, stdin


def _unquoted(word: str) -> str:
    if "\\" in word or '"' in word:
        return "".join(shlex.split(word))
    return word.replace("'", "")  # the usual case, at a hundredth of the cost
