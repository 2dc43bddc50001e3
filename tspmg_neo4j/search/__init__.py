"""The one top-k search."""
