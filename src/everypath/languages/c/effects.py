"""Whether a C program could change a file, judged by the functions that it takes from libraries."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from everypath.languages.c.declarations import Definition
from everypath.languages.c.units import Unit

# Any function that is not listed is taken to change files. Writing needs a file opened for it.
_HARMLESS: Final = re.compile(
    r"""if | while | for | switch | return | else | do | case | _Generic | _Alignof | __alignof__
    | __(?:builtin|atomic|sync|ctype|errno|assert)\w* | (?:pthread|thrd|mtx|cnd|atomic|clock)_\w+
    | (?:str|mem|wcs|wmem|mb|wc|is|ato)[a-z]+ | to(?:upper|lower|ascii) | b(?:copy|zero|cmp|search)
    | v?(?:f|s|sn|as|d)?w?(?:printf|scanf) | f?(?:get|put)w?(?:c|s|char)(?:_unlocked)? | ungetc
    | f(?:read|write|flush|close|eof|error|seeko?|tello?|ileno|stat) | rewind | clearerr | setv?buf
    | get(?:line|delim|env|opt|opt_long|pid|timeofday) | read | write | close | lseek | stat
    | (?:m|c|re|aligned_)alloc | alloca | free | qsort | _?[eE]xit | abort | atexit | raise | signal
    | _?(?:set|long)jmp | s?rand(?:om)? | l*(?:abs|div) | setlocale | reg(?:comp|exec|error|free)
    | (?:mk|local|gm|diff|c|asc)?time | clock | (?:u|nano)?sleep | perror
    | (?:a?(?:sin|cos|tan)h? | atan2 | exp | log(?:2|10)? | pow | sqrt | cbrt | hypot | floor | ceil
        | l*round | trunc | fabs | fmod | fmin | fmax | modf | frexp | ldexp)[fl]?""",
    re.VERBOSE,
)
# Function: the second arguments with which it only reads. O_RDONLY is zero.
_READING: Final = {"fopen": ('"r"', '"rb"', '"rt"'), "open": ("0", "00", "0x0000")}


def may_write(units: Sequence[Unit]) -> bool:
    own = {function.name for unit in units for function, _ in unit.parts}
    for unit in units:
        tokens, texts = unit.tokens, unit.tokens.texts
        functions = {
            texts[index - 1]
            for index in tokens.partners
            if texts[index] == "(" and tokens.is_name(index - 1)
        }
        foreign = {name for name in functions - own if not _HARMLESS.fullmatch(name)}
        for index in _indexes(unit):
            is_member = texts[index - 1] in (".", "->")
            if texts[index] in foreign and not is_member and not _only_reads(unit, index):
                return True
    return False


def strings(units: Sequence[Unit]) -> frozenset[str]:
    texts = (unit.tokens.texts[index] for unit in units for index in _indexes(unit))
    return frozenset(text[1:-1] for text in texts if text.startswith('"'))


def _indexes(unit: Unit) -> Iterator[int]:
    """Those of the user's tokens that are in a function's body or an initialiser."""
    tokens = unit.tokens
    for _, part in unit.parts:
        if isinstance(part, Definition):
            yield from range(part.body, tokens.after(part.body))
        elif "=" in (texts := tokens.texts[part.start : part.end]):
            yield from range(part.start + texts.index("="), part.end)


def _only_reads(unit: Unit, name: int) -> bool:
    tokens = unit.tokens
    if tokens.texts[name + 1] != "(" or name + 1 not in tokens.partners:
        return False
    start, end = tokens.split(name + 2, tokens.partners[name + 1], ",")[:2][-1]
    return "".join(tokens.texts[start:end]) in _READING.get(tokens.texts[name], ())
