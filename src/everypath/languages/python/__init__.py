"""Python: tests run in a process of our own, with threads as greenlets and accesses observed."""
