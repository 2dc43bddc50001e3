"""Analyses that are asked for by creating a `TspmgJob` node, and the workers that run them."""
