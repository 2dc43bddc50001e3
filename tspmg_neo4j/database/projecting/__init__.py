"""Reads a view into a graph's arrays."""
