"""What a database holds, and views to start from."""
