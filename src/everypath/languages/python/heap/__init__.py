"""The tested code's objects: their kinds, their numbers, and how to put them back after a run."""
