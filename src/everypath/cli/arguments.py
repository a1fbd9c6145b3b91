"""Commands that hand the words after `--` to another program."""

import click

outside_flag = click.option(
    "--outside",
    is_flag=True,
    help="Let each run start processes, reach real peers and change the real files.",
)


class WithProgramArguments(click.Command):
    """Keeps what follows `--` apart from the targets, where click would mix the two."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["arguments"] = tuple(args[split + 1 :])
        return rest
