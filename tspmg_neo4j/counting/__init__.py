"""Supports and their bounds, over a graph or over listed paths."""
