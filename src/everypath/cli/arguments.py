"""The flags that several commands share, and the words after `--` for another program."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click

from everypath.cli import completion
from everypath.model.options import DEFAULTS, FLAGS, spelling

_Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def option_flags(*names: str) -> _Decorator:
    """The flags for these fields of `Options`, or for all that have one."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names or [name for name in FLAGS if FLAGS[name].help]):
            values = FLAGS[name].values
            form: dict[str, Any] = {"type": values.kind, "metavar": values.metavar}
            if values.choices:
                form = {"type": click.Choice(values.choices)}
            elif values.kind is bool:
                form = {"is_flag": True}
            elif values.kind is tuple:
                form |= {"type": str, "multiple": True}
            if values.kind not in (bool, tuple) and (value := getattr(DEFAULTS, name)) is not None:
                form |= {"default": str(value) if values.choices else value, "show_default": True}
            command = click.option(spelling(name), help=FLAGS[name].help, **form)(command)
        return command

    return decorate


def file_flag(*names: str, metavar: str = "FILE", **rest: Any) -> _Decorator:
    """A flag whose value the shell completes as a file's name."""
    return click.option(*names, metavar=metavar, shell_complete=completion.files, **rest)


def files_argument(name: str, metavar: str) -> _Decorator:
    """One or more words, which the shell completes as names of files."""
    complete = completion.files
    return click.argument(name, nargs=-1, required=True, metavar=metavar, shell_complete=complete)


outside_flag = option_flags("outside")
pythonpath_flag = click.option(
    "--pythonpath",
    multiple=True,
    type=click.Path(exists=True),
    metavar="DIR",
    help="Put first on the tested program's import path.",
)


class WithProgramArguments(click.Command):
    """Keeps what follows `--` apart from the targets, where click would mix the two."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["arguments"] = tuple(args[split + 1 :])
        return rest
