"""Chooses the method, keeps the deadline, and runs a question."""
