"""The transactions in an SQL script. Other connections can come in between them."""

import re
import sys
from typing import Final

COMMENTS: Final = r"(?:\s|--[^\n]*\n|/\*.*?\*/)*"
_FIRST_WORDS: Final = re.compile(rf"{COMMENTS}(\w*)\s*(\w*)", re.DOTALL)


def parts(script: str) -> list[str]:
    """Each statement up to the first explicit transaction, and then all the rest as one."""
    statements = _statements(script)
    for at, statement in enumerate(statements):
        if _words(statement)[0] in ("begin", "savepoint"):
            return [*statements[:at], "".join(statements[at:])]
    return statements


def is_one_transaction(script: str) -> bool:
    """A deferred one that reads first does not wait when it comes to write."""
    words = [each for each in map(_words, _statements(script)) if each[0]]
    if len(words) < 2:
        return True
    writes_first = words[1][0] in ("insert", "update", "delete", "replace")
    locks = words[0][0] == "begin" and (words[0][1] in ("immediate", "exclusive") or writes_first)
    return locks and not any(first in ("commit", "end", "rollback") for first, _ in words[:-1])


def _statements(script: str) -> list[str]:
    statements, start = [], 0
    for end in [at + 1 for at, character in enumerate(script) if character == ";"]:
        if sys.modules["_sqlite3"].complete_statement(script[start:end]):
            statements.append(script[start:end])
            start = end
    return statements + [script[start:]] * bool(script[start:].strip())


def _words(statement: str) -> tuple[str, ...]:
    match = _FIRST_WORDS.match(statement.lower())
    return match.groups() if match else ("", "")
