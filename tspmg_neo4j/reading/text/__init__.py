"""Texts become transactions."""
