"""Template strings and deferred annotations."""

from tracing import Notes


def form_template_strings():
    notes, width = Notes(), 4
    return t"a {notes(1, [width])!r:>{notes(2, width)}} {width=}", notes


def form_deferred_annotations():
    def function(a: late) -> list[late]:
        pass

    class Record:
        field: late

    late = int
    late = str
    return function.__annotations__, Record.__annotations__
