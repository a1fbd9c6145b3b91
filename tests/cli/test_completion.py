"""What a shell is told to offer."""

import pytest
from click.shell_completion import BashComplete

from everypath.cli.main import everypath


@pytest.mark.parametrize(
    ("words", "typed", "offer"),
    [
        ("", "lo", "plain,locate"),
        ("cover", "re", "plain,report"),
        ("explore --strategy", "pc", "plain,pct"),
        ("explore", "--exh", "plain,--exhaustive"),
        *[(words, "a", "file,a") for words in ("explore", "replay", "locate x --tests", "ui")],
    ],
)
def test_commands_flags_choices_and_files_are_completed(words, typed, offer):
    shell = BashComplete(everypath, {}, "everypath", "_EVERYPATH_COMPLETE")
    offers = shell.get_completions(words.split(), typed)
    assert list(map(shell.format_completion, offers)) == [offer]
