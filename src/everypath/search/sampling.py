"""Randomised runs, which find shallow bugs in a tree too large to finish.

POS is from Yuan, Yang and Gu (2018), and PCT from Burckhardt, Kothari, Musuvathi and Nagarakatte
(2010). No one of them finds everything, so `auto` takes them in turn.
"""

from collections import deque
from dataclasses import replace
from itertools import cycle
from random import Random

from everypath.model.accesses import Site
from everypath.model.options import Strategy
from everypath.model.plans import Plan, Policy, Redraw
from everypath.model.runs import Run
from everypath.model.terms import Value

KEPT_INPUTS = 64


class Sampler:
    def __init__(self, strategy: Strategy, seed: int) -> None:
        self._random = Random(seed)
        self._policies = cycle(
            {
                Strategy.POS: [self._pos],
                Strategy.PCT: [self._pct],
                Strategy.RANDOM: [self._uniform],
            }.get(strategy, [self._pos, self._hold, self._uniform, self._hold, self._pct])
        )
        self._length = 1
        self._holds: dict[Site, int] = {}
        self._inputs: deque[dict[str, Value]] = deque([{}], maxlen=KEPT_INPUTS)

    def reseed(self, seed: int | str) -> None:
        self._random.seed(seed)

    def observe(self, run: Run) -> None:
        """Learn how long runs are, where they switch, and which inputs the solver has found."""
        if run.steps:
            self._length = len(run.steps)
            for site in dict.fromkeys([step.site for step in run.steps if step.thread]):
                self._holds.setdefault(site, 0)
        if run.inputs not in self._inputs:
            self._inputs.append(run.inputs)

    def plan(self, root: Plan) -> Plan:
        policy = next(self._policies)(self._random.getrandbits(32))
        return replace(root, policy=policy, inputs=self._random.choice(self._inputs))

    def _pos(self, seed: int) -> Policy:
        return Policy(seed, Redraw.ON_CONFLICT)

    def _uniform(self, seed: int) -> Policy:
        return Policy(seed, Redraw.ALWAYS)

    def _pct(self, seed: int) -> Policy:
        changes = self._random.randint(1, 3)
        points = frozenset(self._random.randrange(self._length) for _ in range(changes))
        return Policy(seed, Redraw.NEVER, demote_at=points)

    def _hold(self, seed: int) -> Policy:
        """Holds threads at the site that has been tried least, so that none is passed over."""
        site = min(self._holds, key=self._holds.__getitem__, default="")
        self._holds[site] = self._holds.get(site, 0) + 1
        return Policy(seed, Redraw.NEVER, hold=site)
