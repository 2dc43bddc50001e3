"""Plumbing that knows nothing of patterns: arrays, kernels, threads, Dask, the clock and the memory."""
