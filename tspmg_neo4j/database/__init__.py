"""Everything that speaks to Neo4j."""
