"""How a command prints its JSON document, a notice, or why it cannot do what was asked."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from everypath.cli.status import Status
from everypath.model.errors import EverypathError
from everypath.report.lines import printable

json_flag = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document instead of text."
)


def print_document(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def chosen_format(form: str | None, as_json: bool) -> str | None:
    """For a command whose --json is short for --format json."""
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} ask for different things.")
    return "json" if as_json else form


def print_notice(text: str) -> None:
    """On standard error, with any control characters escaped."""
    click.echo("\n".join(map(printable, text.split("\n"))), err=True)


def print_refusal(error: EverypathError) -> None:
    print_notice(f"Error: {error}")


def refusing(command: Callable[..., int]) -> Callable[..., int]:
    @wraps(command)
    def run(**flags: Any) -> int:
        try:
            return command(**flags)
        except EverypathError as error:
            print_refusal(error)
            if flags.get("as_json") or flags.get("form") == "json":
                print_document({"error": str(error)})
            return Status.ERROR

    return run
