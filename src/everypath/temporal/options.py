"""The debugger's search options."""

from dataclasses import dataclass, fields, replace
from typing import Final, Self

from everypath.model.debug.machines import Phrase

SEARCHES: Final = ("bfs", "dfs", "all", "stateless")
SWITCHES: Final = {"on": True, "off": False, "true": True, "false": False}


@dataclass(frozen=True, slots=True)
class Settings:
    min: int = 0
    max: int = 1_000
    search: str = "bfs"
    same_end: bool = False
    repeats: bool = False
    states: int = 500_000  # how many one command may visit

    def texts(self) -> dict[str, str]:
        values = {f.name.replace("_", "-"): getattr(self, f.name) for f in fields(self)}
        return {
            name: ("on" if value else "off") if isinstance(value, bool) else str(value)
            for name, value in values.items()
        }

    def changed(self, option: Phrase, value: Phrase) -> Self:
        name, text = option.text.lower().replace("_", "-"), value.text.lower()
        if name not in self.texts():
            raise option.error(f"there is no such option. They are {', '.join(self.texts())}")
        if name == "search":
            if text not in SEARCHES:
                raise value.error(f"search is one of {', '.join(SEARCHES)}")
            return replace(self, search=text)
        if name in ("same-end", "repeats"):
            if text not in SWITCHES:
                raise value.error(f"{name} is on or off")
            if name == "repeats":
                return replace(self, repeats=SWITCHES[text])
            return replace(self, same_end=SWITCHES[text])
        digits = text.replace(",", "").replace("_", "")
        if not (digits.isdecimal() and len(digits) < 13):
            raise value.error(f"{name} is a whole number, of up to 12 digits")
        if name == "states":
            return replace(self, states=int(digits))
        return replace(self, min=int(digits)) if name == "min" else replace(self, max=int(digits))
