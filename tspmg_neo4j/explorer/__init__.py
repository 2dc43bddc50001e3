"""A page on this machine for clicking through a graph's patterns, and the report that is its frozen form."""
