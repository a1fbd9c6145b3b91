"""Decides whether an object is linearizable (Herlihy and Wing, 1990), by scenarios of calls."""
