"""What a function's bytecode says of a frame that is stopped in it: which slots still matter."""

import dis
import sys
from collections.abc import Collection, Iterator
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType
from typing import Final, NamedTuple

from everypath.languages.python.memory.interpreter_records import LOOKING_AROUND

_RESUMABLE: Final = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
_JUMPS: Final = frozenset(dis.hasjrel + dis.hasjabs)
_ON_SLOTS: Final = frozenset(dis.haslocal + dis.hasfree)
_NEVER_GOING_ON: Final = frozenset(
    """RETURN_VALUE RETURN_CONST RAISE_VARARGS RERAISE JUMP_FORWARD JUMP_BACKWARD
    JUMP_BACKWARD_NO_INTERRUPT""".split()
)


class Stop(NamedTuple):
    """An instruction, as a place where a frame waits for a call or for its generator's caller."""

    offset: int
    name: str
    live: tuple[int, ...]  # the slots of the variables that may be read before they are assigned
    variables: int  # how many slots come before the value stack
    # The depth of the stack before it, and once it has taken its operands and left one result.
    before: int
    after: int
    looks_around: bool  # its code may use variables without naming them


def stops_of(code: CodeType, ignored: Collection[str] = ()) -> dict[int, Stop]:
    """By each offset that a frame's `f_lasti` may have. Empty if the stack does not add up."""
    instructions = list(dis.get_instructions(code))
    place = {each.offset: index for index, each in enumerate(instructions)}
    following = [list(_following(each, index, place)) for index, each in enumerate(instructions)]
    handlers: dict[int, tuple[int, int]] = {}
    for entry in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        handler = place[entry.target], entry.depth + entry.lasti + 1
        handlers |= {place[at]: handler for at in range(entry.start, entry.end, 2) if at in place}
    depths = _depths(code, following, handlers)
    names = {*code.co_varnames, *code.co_cellvars}
    variables = len(names) + len(code.co_freevars)
    looks_around = not LOOKING_AROUND.isdisjoint(code.co_names)
    always = (1 << variables) - 1 if looks_around else _always_live(code, variables)
    unwanted = sum(1 << at for at, name in enumerate(code.co_varnames) if name in ignored)
    live = _liveness(instructions, following, handlers)
    ends = [*[each.offset for each in instructions[1:]], len(code.co_code)]
    stops: dict[int, Stop] = {}
    for index, before in depths.items():
        each, mask = instructions[index], live[index] | always
        slots = tuple([slot for slot in range(variables) if (mask & ~unwanted) >> slot & 1])
        # Python 3.11 may make a call from the instruction that prepares it.
        call = instructions[index + 1 :][:2] if each.opname == "PRECALL" else []
        each = next((later for later in call if later.opname == "CALL"), each)
        after = before + _effect(each)
        stop = Stop(each.offset, each.opname, slots, variables, before, after, looks_around)
        stops |= dict.fromkeys(range(instructions[index].offset, ends[index], 2), stop)
    return stops


def _effect(instruction: dis.Instruction, *, jumps: bool = False) -> int:
    if sys.version_info < (3, 12) and instruction.opname in ("PRECALL", "CALL"):
        # The compiler's sums have the arguments go one instruction sooner than they do.
        return -1 - (instruction.arg or 0) if instruction.opname == "CALL" else 0
    return dis.stack_effect(instruction.opcode, instruction.arg, jump=jumps)


def _following(
    instruction: dis.Instruction, index: int, place: dict[int, int]
) -> Iterator[tuple[int, int]]:
    """The instructions that may come next, each with the change in the stack's depth."""
    if instruction.opcode in _JUMPS and instruction.opname != "END_ASYNC_FOR":
        yield place[instruction.argval], _effect(instruction, jumps=True)
    if instruction.opname not in _NEVER_GOING_ON and index + 1 < len(place):
        yield index + 1, _effect(instruction)


def _depths(
    code: CodeType, following: list[list[tuple[int, int]]], handlers: dict[int, tuple[int, int]]
) -> dict[int, int]:
    depths: dict[int, int] = {}
    # Before 3.13, no instruction is said to push the value that first resumes a generator.
    pending = [(0, int(sys.version_info < (3, 13) and bool(code.co_flags & _RESUMABLE)))]
    while pending:
        index, depth = pending.pop()
        if index not in depths:
            depths[index] = depth
            pending += [(later, depth + change) for later, change in following[index]]
            pending += [handlers[index]] if index in handlers else []
        if depths[index] != depth or not 0 <= depth <= code.co_stacksize:
            return {}
    return depths


def _always_live(code: CodeType, variables: int) -> int:
    # `super()` uses the first argument, and a class returns what it gave to `__init__`.
    return int("__class__" in code.co_freevars or code.co_name == "__init__") | sum(
        1 << slot
        for slot, name in enumerate(code.co_freevars, variables - len(code.co_freevars))
        if name == "__class__"
    )


def _liveness(
    instructions: list[dis.Instruction],
    following: list[list[tuple[int, int]]],
    handlers: dict[int, tuple[int, int]],
) -> list[int]:
    """For each instruction, a mask of the slots that may be read after it has begun."""
    uses = list(map(_reads_and_assignments, instructions))
    before, during = [0] * len(uses), [0] * len(uses)
    is_changed = True
    while is_changed:
        is_changed = False
        for index in reversed(range(len(uses))):
            after = 0
            for later, _ in following[index]:
                after |= before[later]
            raised = before[handlers[index][0]] if index in handlers else 0
            reads, assigns = uses[index]
            mask = reads | after & ~assigns | raised
            is_changed |= mask != before[index]
            before[index], during[index] = mask, after | raised
    return during


def _reads_and_assignments(instruction: dis.Instruction) -> tuple[int, int]:
    if instruction.opcode not in _ON_SLOTS or instruction.arg is None:
        return 0, 0
    name, slot = instruction.opname, instruction.arg
    if name.count("_FAST") < 2:
        return (0, 1 << slot) if name == "STORE_FAST" else (1 << slot, 0)
    first, second = 1 << (slot >> 4), 1 << (slot & 15)
    if name == "STORE_FAST_STORE_FAST":
        return 0, first | second
    return (second & ~first, first) if name.startswith("STORE") else (first | second, 0)
