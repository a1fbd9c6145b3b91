"""Workers on a Dask cluster.

Dask only carries orders to a *station* in each of its workers. The station runs the same host
process as `-j` does, so the tested code never meets Dask, and its crashes never reach it.
"""
