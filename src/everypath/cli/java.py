"""`everypath java`."""

import click

from everypath.cli.refusals import refusing
from everypath.cli.status import Status
from everypath.tasks.java import write_input_class


@click.group()
def java() -> None:
    """What a Java project needs besides `everypath explore`.

    \b
    Examples:
      everypath java input src/test/java
    """


@java.command(name="input")
@click.argument("folder", default=".", type=click.Path(file_okay=False))
@refusing
def input_class(folder: str) -> Status:
    """Write the source of everypath.Input under FOLDER, to compile your own classes against.

    A .java file that you give to `everypath explore` does not need this.

    \b
    Examples:
      everypath java input src/test/java
      everypath java input . && javac -g -d classes Bank.java
    """
    click.echo(write_input_class(folder))
    return Status.OK
