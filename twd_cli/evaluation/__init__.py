"""What decisions cost on rows that no model learned from."""
