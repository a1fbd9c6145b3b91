"""Which parts of a source are keywords, strings, numbers and comments."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath
from typing import Any, ClassVar, Final

from pygments.lexer import RegexLexer, words
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Number, Operator, String, Text

from everypath.model.sources import MAX_BYTES, Source

_LEXERS: Final = {".py": "python", ".c": "c", ".h": "c", ".awk": "awk", ".java": "java"}
_KINDS: Final = (
    (Comment.Preproc, "keyword"),
    (Comment, "comment"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (String, "string"),
    (Number, "number"),
)
_PET_WORDS: Final = (
    "process begin end var if then else while do wait assert not and or div mod true false".split()
)


class _Pet(RegexLexer):  # type: ignore[misc]
    flags = re.IGNORECASE
    tokens: ClassVar = {
        "root": [
            (r"//.*", Comment),
            (r"\(\*[\s\S]*?(?:\*\)|\Z)|\{[^}]*\}?", String),
            (words(_PET_WORDS, suffix=r"\b"), Keyword),
            (r"\d+", Number),
            (r"\w+|\s+|.", Text),
        ]
    }


def tinted(source: Source) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each such part. A file of an unknown language has none."""
    suffix = PurePath(source.path).suffix.lower()
    if (suffix != ".pet" and suffix not in _LEXERS) or len(source.text) > MAX_BYTES:
        return
    lexer = _Pet() if suffix == ".pet" else get_lexer_by_name(_LEXERS[suffix])
    for start, token, text in lexer.get_tokens_unprocessed(source.text + "\n"):
        if kind := _kind(token):
            yield start, start + len(text), kind


@cache
def _kind(token: Any) -> str:
    return next((kind for family, kind in _KINDS if token in family), "")
