"""A real local Neo4j without Docker."""
