"""Degree tables and walks in the database."""
