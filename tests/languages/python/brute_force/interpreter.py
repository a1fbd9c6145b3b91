"""Every outcome of a generated program, from its whole graph of states, with no reduction.

Spin loops really go round, so the graph has cycles. An outcome is what can be seen in a state from
which nothing visible can change any more.
"""

from collections import defaultdict
from functools import cache
from math import inf
from typing import NamedTuple

from .meanings import BLOCKED, START, Action, Again, Discarded, Raised, Thread, as_dict


class Position(NamedTuple):
    history: tuple  # the results of a thread's actions so far, which determine the rest
    saw: tuple
    action: Action | None
    stopped_by: str = ""


class State(NamedTuple):
    values: tuple
    histories: tuple
    timers: tuple  # the seconds left of each thread's timeout


def outcomes(program, slack=inf):
    """`slack` is 0, where time passes only when no thread can run, or infinite."""
    text = repr(program.threads)
    numbers = range(4) if any(word in text for word in ("input", "assume", "publish")) else [0]
    flags = (False, True) if "if_flag" in text else [False]
    return set().union(*[_Graph(program, n, f, slack).outcomes() for n in numbers for f in flags])


class _Graph:
    def __init__(self, program, number, flag, slack):
        self.program, self.inputs, self.slack = program, (number, flag), slack
        self.threads = range(len(program.threads))
        self.start = {thread: "new" if thread else "alive" for thread in self.threads} | START
        self.slots = {location: slot for slot, location in enumerate(self.start)}
        self.position = cache(self._position)

    def outcomes(self):
        timers = tuple(self._timeout(thread, ()) for thread in self.threads)
        first = State(tuple(self.start.values()), ((),) * len(self.threads), timers)
        visible, sources = {first: self._visible(first)}, defaultdict(list)
        todo, changing = [first], set()
        while todo:
            state = todo.pop()
            for following in list(self._moves(state)) or self._passing_time(state):
                sources[following].append(state)
                if following not in visible:
                    visible[following] = self._visible(following)
                    todo.append(following)
                if visible[following] != visible[state]:
                    changing.add(state)
        todo = list(changing)
        while todo:
            earlier = set(sources[todo.pop()]) - changing
            changing |= earlier
            todo += earlier
        return {outcome for state, outcome in visible.items() if state not in changing}

    def _position(self, me, history):
        thread = Thread(me, *self.inputs)
        life = thread.life(self.program.threads[me])
        try:
            for result in (None, *history):
                action = life.send(result)
        except StopIteration:
            return Position(history, tuple(thread.saw), None)
        except Raised as error:
            return Position(history, tuple(thread.saw), None, str(error))
        except Discarded:
            return Position(history, tuple(thread.saw), None, "discarded")
        if isinstance(action, Again):
            return self.position(me, history[: -action.actions])
        return Position(history, tuple(thread.saw), action)

    def _timeout(self, thread, history):
        action = self.position(thread, history).action
        if action is None or action.timeout is None:
            return None
        return 0 if self.slack == inf else action.timeout

    def _started(self, state):
        return {
            thread: self.position(thread, history)
            for thread, history in enumerate(state.histories)
            if state.values[thread] != "new"
        }

    def _moves(self, state):
        for thread, (history, _, action, _) in self._started(state).items():
            if action is None:
                continue
            slot = self.slots[action.location]
            done = action.effect(state.values[slot])
            if done is BLOCKED and state.timers[thread] == 0:
                done = action.expire(state.values[slot])
            if done is not BLOCKED:
                history = self.position(thread, (*history, done[1])).history
                yield State(
                    _with(state.values, slot, done[0]),
                    _with(state.histories, thread, history),
                    _with(state.timers, thread, self._timeout(thread, history)),
                )

    def _passing_time(self, state):
        running = [thread for thread in self._started(state) if state.timers[thread]]
        if not running or self._visible(state)[0] != ("deadlock",):
            return []
        passed = min(state.timers[thread] for thread in running)
        timers = [left - passed if t in running else left for t, left in enumerate(state.timers)]
        return [state._replace(timers=tuple(timers))]

    def _visible(self, state):
        """The outcome, if nothing more were to happen."""
        started = self._started(state)
        stops = [position.stopped_by for position in started.values() if position.stopped_by]
        faults = sorted(stop for stop in stops if stop != "discarded")
        if "discarded" in stops:
            faults.append("discarded")
        awaited = started.keys() - self.program.daemons
        if not stops and any(state.values[thread] == "alive" for thread in awaited):
            faults.append("deadlock")
        logs = tuple(started[thread].saw if thread in started else () for thread in self.threads)
        items, table, members = (state.values[self.slots[n]] for n in ("items", "table", "members"))
        return tuple(faults), logs, items, tuple(as_dict(table).items()), tuple(sorted(members))


def _with(values, index, value):
    return (*values[:index], value, *values[index + 1 :])
