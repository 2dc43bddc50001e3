"""What is written to the database, and how it is removed again."""
