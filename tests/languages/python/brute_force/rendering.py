"""A generated program as the Python source of a test."""

from pathlib import Path
from string import Template
from textwrap import indent

FRAME = Template(Path(__file__).with_name("frame.py.template").read_text(encoding="utf-8"))
PARAMETERS = {"number": "number: Annotated[int, Interval(ge=0, le=3)]", "flag": "flag: bool"}

# {0}, {1} and so on are the operands. A block is indented by one level.
SOURCE = {
    "read": "saw.append({0})",
    "write": "{0} = {1}",
    "increment": "{0} += 1",
    "if_set": "if {0}:\n{1}",
    "check": "assert {0} != {1}",
    "append": "items.append({0})",
    "pop": "saw.append(items.pop())",
    "list_len": "saw.append(len(items))",
    "list_in": "saw.append({0} in items)",
    "list_walk": "for item in items:\n    saw.append(item)",
    "list_get": "saw.append(items[{0} - 1])",
    "list_set": "items[{0} - 1] = {1}",
    "list_copy": "saw.append(tuple(items))",
    "store": "table[{0}] = {1}",
    "delete": "del table[{0}]",
    "get": "saw.append(table.get({0}))",
    "setdefault": "saw.append(table.setdefault({0}, {1}))",
    "dict_len": "saw.append(len(table))",
    "dict_in": "saw.append({0} in table)",
    "dict_walk": "for item in table:\n    saw.append(item)",
    "values": "saw.append(tuple(list(table.values())))",
    "add": "members.add({0})",
    "discard": "members.discard({0})",
    "remove": "members.remove({0})",
    "set_len": "saw.append(len(members))",
    "set_in": "saw.append({0} in members)",
    "set_walk": "for item in members:\n    saw.append(item)",
    "with": "with {0}:\n{1}",
    "try": "if {0}.acquire(blocking=False):\n    saw.append('got')\n{1}\n    {0}.release()",
    "locked": "saw.append({0}.locked())",
    "acquire": "{0}.acquire()",
    "release": "{0}.release()",
    "set": "event.set()",
    "clear": "event.clear()",
    "is_set": "saw.append(event.is_set())",
    "wait": "saw.append(event.wait())",
    "put": "jobs.put({1})",
    "take": "saw.append(jobs.get())",
    "poll": "try:\n    saw.append(jobs.get_nowait())\nexcept queue.Empty:\n    saw.append(None)",
    "qsize": "saw.append(jobs.qsize())",
    "start": "thread_{0}.start()",
    "join": "thread_{0}.join()",
    "is_alive": "saw.append(thread_{0}.is_alive())",
    "if_input": "if number > {0}:\n    saw.append('above')\n{1}",
    "if_flag": "if flag:\n    saw.append('flag')\n{1}",
    "assume": "assume(number != {0})",
    "publish": "box.published = number + {0}",
    "if_published": "if box.published > {0}:\n    saw.append('above')\n{1}",
    "assume_published": "assume(box.published != {0} + 1)",
    "spin": "while not {0}:\n    pass",
    "spin_under_lock": "while True:\n    with {0}:\n        if {1}:\n            break",
    "spin_on_lock": "while not {0}.acquire(False):\n    pass\nif True:\n{1}\n{0}.release()",
    "sleep": "time.sleep({0})",
    "timed_wait": "saw.append(event.wait({0}))",
    "timed_lock": "if {0}.acquire(timeout={1}):\n    saw.append('got')\n{2}\n    {0}.release()",
    "timed_take": (
        "try:\n    saw.append(jobs.get(timeout={0}))\nexcept queue.Empty:\n    saw.append(None)"
    ),
    "timed_join": "thread_{0}.join({1})\nsaw.append(thread_{0}.is_alive())",
}


def render(program):
    lines = []
    for number, body in enumerate(program.threads):
        lines += [f"def run_{number}(saw):", "    global shared", "    nonlocal cell", _block(body)]
        lines.append("    saw.append('end')")
        if number:
            arguments = f"args=(logs[{number}],), daemon={number in program.daemons}"
            lines.append(f"thread_{number} = threading.Thread(target=run_{number}, {arguments})")
    threads = indent("\n".join(lines), "    ")
    parameters = ", ".join(text for name, text in PARAMETERS.items() if name in threads)
    return FRAME.substitute(count=len(program.threads), threads=threads, parameters=parameters)


def _block(statements):
    lines = [
        SOURCE[kind].format(*[_block(o) if isinstance(o, tuple) else o for o in operands])
        for kind, *operands in statements
    ]
    return indent("\n".join(lines) or "pass", "    ")
