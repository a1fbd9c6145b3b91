"""Turns each use of shared memory into accesses, which are logged or made steps."""
