"""Lets the shell complete file names for a parameter that takes any text, such as file.py::test."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def files(context: click.Context, parameter: click.Parameter, typed: str) -> "list[CompletionItem]":
    return click.Path().shell_complete(context, parameter, typed)
