"""A view's options become the fragments of Cypher that describe it."""
