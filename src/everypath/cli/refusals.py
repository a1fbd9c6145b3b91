"""How `paths` and `debug` print a document, or say that they cannot do what was asked."""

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


def print_refusal(error: EverypathError) -> None:
    click.echo("\n".join(map(printable, f"Error: {error}".split("\n"))), err=True)


def refusing(command: Callable[..., Status]) -> Callable[..., Status]:
    @wraps(command)
    def run(**flags: Any) -> Status:
        try:
            return command(**flags)
        except EverypathError as error:
            print_refusal(error)
            if flags.get("as_json") or flags.get("form") == "json":
                print_document({"error": str(error)})
            return Status.ERROR

    return run
