"""A shared LALR parser rejects valid text, because its lexer follows another thread's state.

buggy: lark-parser==0.7.8
fixed: lark-parser==0.8.0
report: https://github.com/lark-parser/lark/issues/493
python: 3.12
expect: exception
message: Unexpected(Token|Characters):
culprits: ContextualLexer.set_parser_state, ContextualLexer.lex
"""

import threading

from lark import Lark

GRAMMAR = """
start: NAME "=" NUMBER
NAME: /[a-z]+/
NUMBER: /[0-9]+/
"""
PARSER = Lark(GRAMMAR, parser="lalr")


def test_one_parser_for_two_threads():
    settings = {}

    def read(line):
        name, number = PARSER.parse(line).children
        settings[str(name)] = int(number)

    threads = [threading.Thread(target=read, args=(line,)) for line in ("width=80", "height=24")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert settings == {"width": 80, "height": 24}
