"""A worker process: reads a question from each line of its input, and writes a line of JSON."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from queue import SimpleQueue

from everypath.model.errors import EverypathError
from everypath.model.sources import SourceError
from everypath.web.cases import Cases
from everypath.web.debugging import Debugger
from everypath.web.programs import Answer, Programs
from everypath.web.questions import Question


def main() -> None:
    targets, import_path = json.loads(sys.argv[1])
    # Whatever else is printed must not be taken for an answer.
    descriptor = os.dup(1)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    lines = SimpleQueue[str]()
    threading.Thread(target=_listen, args=(lines,), daemon=True).start()
    programs = Programs(targets)
    with (
        suppress(BrokenPipeError),  # the server was killed
        open(descriptor, "w", encoding="ascii") as answers,
        closing(Debugger(targets, tuple(import_path))) as debugger,
        closing(Cases(targets[0])) as cases,
    ):
        asked = [programs.program, programs.path, programs.neighbours, programs.tests]
        asked += [programs.proof, debugger.stack, debugger.state, cases.case, cases.swap]
        by_name = {answer.__name__: answer for answer in asked}
        while True:
            name, _, query = lines.get().rstrip("\n").partition(" ")
            answer = _answer(by_name[name], Question.parse(query))
            answers.write(json.dumps(answer, separators=(",", ":")) + "\n")
            answers.flush()


def _listen(lines: SimpleQueue[str]) -> None:
    """The input closes when the server ends, however it does. That stops any search."""
    with open(0, encoding="ascii", closefd=False) as questions:
        for line in questions:
            lines.put(line)
    while True:  # a finaliser, such as that of a solver's term, swallows the exit that it meets
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        time.sleep(3)


def _answer(answer: Callable[[Question], Answer], question: Question) -> Answer:
    try:
        return answer(question)
    except SourceError as error:
        place = {"path": error.source.path, "line": error.line, "column": error.column}
        return {"error": str(error), "problem": error.problem, **place}
    except EverypathError as error:
        return {"error": str(error)}
    except Exception:
        return {"error": f"everypath itself failed. This is our bug.\n{traceback.format_exc()}"}
