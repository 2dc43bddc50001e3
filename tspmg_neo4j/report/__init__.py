"""Results for people: table, picture and page."""
