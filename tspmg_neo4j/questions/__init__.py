"""What a user can ask: each public function that answers a question about a graph."""
