"""Runs scenarios on an object that has no test, for `check`."""
