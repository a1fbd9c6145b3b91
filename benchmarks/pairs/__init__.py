"""The parts of oracle.py, which compares everypath with real threads on pairs of jobs."""
