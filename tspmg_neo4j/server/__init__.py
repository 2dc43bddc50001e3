"""A real Neo4j on this machine: its jars, its folder and its process."""
