"""The seam to the driver: the connection, query templates, batches and the schema."""
