"""Keeps values from the environment out of all that everypath shows and saves.

This code also runs between two runs of a test. So it calls nothing in the standard library that
keeps state, such as `urllib.parse.quote`, whose cache would change the steps of the next run.
"""
