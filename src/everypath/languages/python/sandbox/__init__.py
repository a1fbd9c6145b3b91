"""Gives a process a private, copy-on-write view of the files, and keeps it from reaching outside.

This code runs in mid-run, and while a test has patched `os`. So it calls only C functions that it
bound at import, and none of the standard library's Python code, whose accesses would be recorded.
It imports nothing else of everypath's, since `locate` loads it into every test's process.
"""
