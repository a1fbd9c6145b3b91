"""Tries every schedule, choice and input of a toy program, sharing nothing with the search."""

from math import inf

from everypath.model.accesses import WHOLE

from .machine import INPUTS, Machine


def outcomes(program, max_preemptions=inf):
    """With a switch possible at every access, racy or not."""
    found, seen = set(), set()
    todo = [(machine, 0, max_preemptions) for machine in _beginnings(program, None)]
    while todo:
        machine, last, left = todo.pop()
        key = machine.number, machine.outcome(), (last, left) if left < inf else None
        if key in seen:
            continue
        seen.add(key)
        enabled = [thread for thread in machine.counters if machine.can_go(thread)]
        if not enabled:
            found.add(machine.outcome())
        for thread in enabled:
            cost = thread != last and last in enabled
            if cost <= left:
                todo += [(after, thread, left - cost) for after in _step(machine, thread, None)]
    return found


def classes(program, racy):
    """The Mazurkiewicz classes of the runs that no assumption discards."""
    found, seen = set(), set()
    todo = [(machine, frozenset()) for machine in _beginnings(program, racy)]
    while todo:
        machine, history = todo.pop()
        if (key := (machine.number, machine.saw, history)) in seen:
            continue
        seen.add(key)
        enabled = [thread for thread in machine.counters if machine.can_go(thread)]
        if not enabled and "discarded" not in machine.stopped.values():
            found.add((machine.saw, history))
        for thread in enabled:
            longer = extended(history, machine.site(thread), machine.accesses(thread))
            todo += [(after, longer) for after in _step(machine, thread, racy)]
    return found


def extended(history, site, accesses):
    """A class is its steps, each with the earlier ones that it depends on. No site recurs."""
    earlier = frozenset(
        other_site
        for other_site, others, _ in history
        for name, part, writes in accesses
        for other_name, other_part, other_writes in others
        if name == other_name
        and (writes or other_writes)
        and (part == other_part or WHOLE in (part, other_part))
    )
    return history | {(site, accesses, earlier)}


def _beginnings(program, racy):
    has_input = any(instruction[0] == "below" for thread in program for instruction in thread)
    for number in INPUTS if has_input else [0]:
        yield from _settled(Machine(program, number), racy)


def _step(machine, thread, racy):
    machine = machine.copy()
    machine.execute(thread)
    return _settled(machine, racy)


def _settled(machine, racy):
    """Each way in which all threads can come to their next steps."""
    thread = next((t for t in reversed(machine.counters) if not machine.is_step(t, racy)), None)
    if thread is None:
        yield machine
        return
    kind, *operands = machine.next(thread)
    for choice in range(operands[0] if kind == "choose" else 1):
        after = machine.copy()
        after.execute(thread, choice)
        yield from _settled(after, racy)
