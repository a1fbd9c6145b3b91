"""Workers on a Dask cluster.

Dask only carries orders to an *agent* in each of its workers. The agent runs the same host
process as `-j` does, so the tested code never meets Dask, and its crashes never reach it.
"""
