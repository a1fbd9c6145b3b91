"""The source view, and the page that it stands on."""

import random
from html.parser import HTMLParser

import pytest

from everypath.model.errors import EverypathError
from everypath.model.sources import Source, Span
from everypath.report.html.pages import render_page, write_page
from everypath.report.html.sources import Mark, Note, source_view

SCRIPT = "</script><script>alert(1)</script>"


class Parsed(HTMLParser):
    """Each line's characters, with the key of the mark and the class of the tint around each."""

    def __init__(self, html):
        super().__init__()
        self.lines, self.tags, self.open = {}, [], {}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.open[tag] = dict(attrs)
        if "id" in self.open[tag]:
            self.line = self.lines[self.open[tag]["id"]] = []

    def handle_endtag(self, tag):
        self.open.pop(tag, None)

    def handle_data(self, data):
        if "code" in self.open:
            key, tint = (
                self.open.get("mark", {}).get("data-key"),
                self.open.get("i", {}).get("class"),
            )
            self.line += [(character, key, tint) for character in data]

    def text(self, line, tint=...):
        return "".join(c for c, _, its in self.lines[line] if tint in (..., its))


@pytest.mark.parametrize("name", ["a.py", "a.c", "a.awk", "A.java", "a.pet", "a.txt"])
def test_each_character_is_shown_once_under_its_innermost_mark(name):
    chance = random.Random(name)
    words = ["if", "x", '"', "'", "#", "/*", "*/", "(*", "*)", "<b>", "&", "é", "12", " ", "\t"]
    for _ in range(30):
        lines = ["x" + "".join(chance.choices(words, k=chance.randrange(9))) for _ in range(4)]
        places = [(n, c) for n, line in enumerate(lines, 1) for c in range(1, len(line) + 2)]
        pairs = {tuple(sorted(chance.sample(places, 2))) for _ in range(4)}
        marks = [Mark(Span(*start, *end), key=f"{start}{end}") for start, end in pairs]
        shown = Parsed(source_view(Source(name, "\r\n".join(lines)), "f", marks=marks))
        for number, line in enumerate(lines, 1):
            assert shown.text(f"f-{number}") == line
            for column, (_, key, _) in enumerate(shown.lines[f"f-{number}"], 1):
                around = sorted((p for p in pairs if p[0] <= (number, column) < p[1]), reverse=True)
                start = around and around[0][0]
                assert key == (
                    f"{start}{min(e for s, e in around if s == start)}" if start else None
                )


def test_a_string_is_tinted_on_each_of_its_lines():
    shown = Parsed(source_view(Source("a.py", 'if x: y = """a\nb"""  # c\n'), "f"))
    assert list(shown.lines) == ["f-1", "f-2"]
    assert [shown.text("f-1", "keyword"), shown.text("f-1", "string")] == ["if", '"""a']
    assert [shown.text("f-2", "string"), shown.text("f-2", "comment")] == ['b"""', "# c"]


def test_an_excerpt_has_a_gap_where_lines_are_left_out():
    html = source_view(Source("a", "a\nb\nc\nd\ne\n"), "f", lines=[0, 2, 3, 5, 9])
    assert list(Parsed(html).lines) == ["f-2", "f-3", "f-5"]
    assert html.count('class="gap"') == 1


def test_markup_in_a_source_a_title_or_a_note_stays_text():
    mark = Mark(Span(1, 1, 1, 4), title=f'">{SCRIPT}')
    html = source_view(
        Source("a.py", f"# {SCRIPT}"),
        "f",
        marks=[mark],
        gutter={1: SCRIPT},
        notes={1: [Note(SCRIPT)]},
    )
    assert "script" not in Parsed(html).tags
    assert Parsed(render_page("base.html", title=SCRIPT)).tags.count("script") == 1


def test_a_page_is_written_whole_or_refused_by_name(tmp_path):
    write_page(tmp_path / "new folder" / "é.html", "a\udc80")
    assert [file.read_text() for file in (tmp_path / "new folder").iterdir()] == ["a\\udc80"]
    with pytest.raises(EverypathError, match="new folder cannot be written: Is a directory"):
        write_page(tmp_path / "new folder", "")
