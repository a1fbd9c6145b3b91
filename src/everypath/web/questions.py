"""What the page asks. A question holds all of the page's state, so any worker can answer it."""

from dataclasses import dataclass
from typing import Final, Self
from urllib.parse import parse_qs

from everypath.model.errors import EverypathError
from everypath.model.sources import MAX_BYTES

_FILE: Final = "file:"


@dataclass(frozen=True, slots=True)
class Question:
    fields: dict[str, list[str]]

    @classmethod
    def parse(cls, query: str) -> Self:
        return cls(parse_qs(query, keep_blank_values=True))

    def text(self, name: str, default: str = "") -> str:
        return self.fields.get(name, [default])[-1]

    def texts(self, name: str) -> list[str]:
        return self.fields.get(name, [])

    def number(self, name: str, default: int = 0) -> int:
        return whole_number(name, self.text(name, str(default)))

    @property
    def edits(self) -> dict[str, str]:
        """The texts that were typed in the page, by the names of their files."""
        found = {n.removeprefix(_FILE): self.text(n) for n in self.fields if n.startswith(_FILE)}
        for name, text in found.items():
            if len(text.encode()) > MAX_BYTES:
                raise EverypathError(f"{name} is over the limit of {MAX_BYTES:,} bytes.")
        return found


def whole_number(name: str, text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise EverypathError(f"{name} is a whole number, of up to 9 digits.")
    return int(text)
