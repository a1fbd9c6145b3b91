"""Finds inputs that satisfy conditions. z3 is loaded by the first query, not by this import."""

from everypath.solver.solutions import Solution, Status
from everypath.solver.solving import Solver

__all__ = ["Solution", "Solver", "Status"]
