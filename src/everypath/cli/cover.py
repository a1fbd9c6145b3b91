"""`everypath cover`. A suite may start `cover awk` hundreds of times, so each loads only itself."""

import click

from everypath.cli.groups import OnDemand


@click.group(cls=OnDemand, modules={name: f"cover_{name}" for name in ("awk", "run", "report")})
def cover() -> None:
    """Find what has never run: measure AWK, and report on profiles.

    \b
    Examples:
      everypath cover awk -coverprofile cover.out -f prog.awk input.txt
      everypath cover run --profile cover.out -- make test
      everypath cover report cover.out --format html -o cover.html
    """
