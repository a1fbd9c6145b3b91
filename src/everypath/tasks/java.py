"""Writes out the class that Java programs draw their inputs from."""

from pathlib import Path

from everypath.languages.java.building import SOURCES
from everypath.model.errors import EverypathError

_INPUT = Path("everypath", "Input.java")


def write_input_class(folder: str) -> str:
    """Returns its path. A file that is there already is left as it is."""
    path, source = Path(folder, _INPUT), (SOURCES / _INPUT).read_bytes()
    try:
        if path.exists() and path.read_bytes() != source:
            raise EverypathError(f"{path} exists, and is different. Delete it to get a new one.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)
    except OSError as error:
        raise EverypathError(f"{path} cannot be written: {error.strerror}.") from None
    return str(path)
