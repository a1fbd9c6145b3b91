"""The folder in which a host keeps what its runs do to files."""

from time import sleep

from everypath.languages.python.sandbox.disk import remove, status_of

_PAUSES = (0.01, 0.1, 1.0)


def remove_scratch(folder: str) -> None:
    """A process that was just killed may still be writing there."""
    for pause in _PAUSES if folder else ():
        try:
            remove(folder)
            return
        except OSError:
            if not status_of(folder):
                return
            sleep(pause)
