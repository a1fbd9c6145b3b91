import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from everypath.cli.locate import locate as command
from everypath.model.locate.recordings import Kind, Watch
from everypath.tasks.locate import Request, opened


class Answer:
    def __init__(self, result):
        if result.exception and not isinstance(result.exception, SystemExit):
            self.status, self.text = 2, result.exception.format_message()
        else:
            self.status, self.text = result.return_value, result.output
        self._stdout = result.stdout

    def __getitem__(self, key):
        assert self.status == 0, self.text
        return json.loads(self._stdout)[key]

    @property
    def names(self):
        return [function["name"] for function in self["functions"]]

    @property
    def reasons(self):
        """Those of the top suspect."""
        return "\n".join(self["functions"][0]["reasons"])

    @property
    def limits(self):
        return "\n".join(limit["message"] for limit in self["limits"])


@pytest.fixture
def locate(project):
    """Runs the command in this process, with --json unless told otherwise."""

    def run(*arguments, as_json=True):
        words = ["--json"] * as_json + [str(argument) for argument in arguments]
        return Answer(CliRunner().invoke(command, words, standalone_mode=False))

    return run


@pytest.fixture
def expect(project):
    """Writes tests.txt and out/ from pairs of a line and its output, and gives the flags."""

    def write(*tests):
        project.write("tests.txt", "".join(f"{line}\n" for line, _ in tests))
        (project.path / "out").mkdir(exist_ok=True)
        for number, (_, output) in enumerate(tests, 1):
            (project.path / f"out/{number}.out").write_text(output)
        return "--tests", "tests.txt", "--expected", "out"

    return write


@pytest.fixture
def trace(expect):
    """Runs a program plainly traced and then recorded. Gives its events as text, and its limits."""

    def run(source, output, line="< /dev/null", **settings):
        expect((line, output))
        request = Request(Path(source), Path("tests.txt"), Path("out"), **settings)
        with opened(request, Watch()) as (subject,):
            (surveyed,), (recorded,) = subject.survey(), subject.record(["1"])
        assert surveyed.passed and recorded.passed, "the probes changed what it prints"
        assert set(surveyed.reached) == set(recorded.reached)
        events = []
        for number, value in zip(recorded.recording.places, recorded.recording.values, strict=True):
            place = subject.program.places[number]
            events.append(
                {
                    Kind.CALL: f"{place.function.name}(",
                    Kind.RETURN: ")",
                    Kind.LINE: f"L{place.line}",
                    Kind.RESULT: f"-> {value}",
                    Kind.OUTPUT: f"prints {value!r}",
                }.get(place.kind, f"{place.text}={value}")
            )
        return events, [limit.message for limit in subject.program.limits]

    return run
