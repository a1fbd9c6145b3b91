"""Turns a failure into a pytest file that forces its order on real threads, without everypath."""
