"""A group of commands that imports only the one that is run."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from everypath.system.quick_imports import quick_imports


class OnDemand(click.Group):
    """`modules` gives each command's module in this package."""

    def __init__(self, *args: Any, modules: Mapping[str, str], **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._modules:
            return None
        with quick_imports():
            module = import_module(f"{__package__}.{self._modules[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command
