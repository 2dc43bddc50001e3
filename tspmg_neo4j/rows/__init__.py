"""Between patterns by name, patterns as numbers, and the rows of a result."""
