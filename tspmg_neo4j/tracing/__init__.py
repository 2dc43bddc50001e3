"""From a named pattern back to the vertices and paths that carry it."""
