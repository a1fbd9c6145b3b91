"""Starts every run from the same state: by undoing the last one, or in a fork."""
