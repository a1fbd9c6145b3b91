"""`everypath ui`."""

import signal
import threading
from contextlib import suppress
from importlib.util import find_spec

import click

from everypath.cli.arguments import files_argument, pythonpath_flag
from everypath.cli.refusals import refusing
from everypath.cli.status import Status
from everypath.model.errors import EverypathError

_EXTRA = ("pygraphviz", "starlette", "uvicorn")


@click.command()
@files_argument("targets", "FILE...|CASE")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Listen here, on 127.0.0.1.  [default: any free port]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@pythonpath_flag
@refusing
def ui(
    targets: tuple[str, ...], port: int, no_browser: bool, pythonpath: tuple[str, ...]
) -> Status:
    """Look at paths or a failure in the browser, and try changes.

    It takes .pet files, one file.py::function, or a saved case, and runs until Ctrl-C.

    \b
    Examples:
      everypath ui mutex0.pet mutex1.pet
      everypath ui arithmetic.py::days_in
      everypath ui .everypath/cases/test_withdraw-1a2b3c4d.json --port 8000 --no-browser
    """
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise EverypathError(
            f"the page needs {', '.join(missing)}. Install the extra everypath[ui]: "
            "in a clone, `pip install '.[ui]'`. `--html FILE` works without it."
        )
    import asyncio
    import webbrowser

    from everypath.web.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("The page is at that address until you press Ctrl-C.", err=True)
        if not no_browser:
            # A browser that runs in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    signal.signal(signal.SIGTERM, lambda number, frame: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(targets, pythonpath, port, announce))
    return Status.INTERRUPTED
