"""Analyses started from Cypher: the queue and its workers."""
