"""What to explore."""

from dataclasses import dataclass

from everypath.model.scenarios import Request, Scenario


@dataclass(frozen=True, slots=True)
class Target:
    """One test, or a file of them, as data that can be opened in any process."""

    language: str
    path: str
    name: str = ""  # "test_x" or "Class::test_x"; empty for the whole file
    arguments: tuple[str, ...] = ()
    import_path: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # more files of the same program
    # For `check`: it makes an object, on which to try all of these scenarios, or this one.
    # With no name, `path` is then no file, but a dotted name or a call of one.
    scenarios: Request | Scenario | None = None

    @property
    def is_dotted(self) -> bool:
        return self.scenarios is not None and not self.name

    @property
    def is_class(self) -> bool:
        """Whether `path` is no file, but the name of a Java class on `import_path`."""
        return self.language == "java" and not self.path.lower().endswith(".java")

    def __str__(self) -> str:
        return f"{self.path}::{self.name}" if self.name else " ".join((self.path, *self.others))
