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


def form_format_specification_of_a_template():
    sizes = {"width": 5}
    return [each.format_spec for each in t"{1:>{sizes['width']}} {2:x} {3:} {4}".interpolations]
