"""Graphs in memory, and the frames, files and text that they are read from."""
