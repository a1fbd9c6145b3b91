"""What to explore, and with which settings."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class Target:
    """One test, or a file of them, as data that can be opened in any process."""

    language: str
    path: str
    name: str = ""  # "test_x" or "Class::test_x"; empty for the whole file
    arguments: tuple[str, ...] = ()
    import_path: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # more files of the same program

    @property
    def is_class(self) -> bool:
        """Whether `path` is no file, but the name of a Java class on `import_path`."""
        return self.language == "java" and not self.path.lower().endswith(".java")

    def __str__(self) -> str:
        return f"{self.path}::{self.name}" if self.name else " ".join((self.path, *self.others))


class Strategy(StrEnum):
    AUTO = "auto"
    DPOR = "dpor"
    POS = "pos"
    PCT = "pct"
    RANDOM = "random"


DEFAULT_SECONDS = 10.0
TASK_ORDERS = ("fifo", "any")


@dataclass(frozen=True, slots=True)
class Options:
    """The flags of `everypath explore`."""

    time: float | None = None
    max_runs: int | None = None
    max_steps: int = 1_000_000
    max_preemptions: int | None = None
    slack: float = 0.3
    tasks: str = "fifo"
    atomic: tuple[str, ...] = ()
    exhaustive: bool = False
    keep_going: bool = False
    strategy: Strategy = Strategy.AUTO
    seed: int = 0
    threads: int = 1
    vary_random: bool = True
    outside: bool = False
    # Runs say which probes they reached. It is no flag itself: `--cover` and `locate` set it.
    covers: bool = False

    @property
    def seconds(self) -> float:
        """The time budget in force."""
        if self.time is not None:
            return self.time
        return float("inf") if self.exhaustive else DEFAULT_SECONDS
