"""Runs units of work: in local processes that can be stopped, or on Dask."""
