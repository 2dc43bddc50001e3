"""A result for people and other programs: table, CSV, JSON, picture and page."""
