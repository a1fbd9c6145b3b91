"""The processes that run the tested code, and how the front end supervises them.

The front end starts a *host* for each file, in a process group of its own. The host imports the
file once, and forks a *worker* for each test. Whatever happens to either costs only that host.
"""
