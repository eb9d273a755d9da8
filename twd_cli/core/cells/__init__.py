"""A batch of rows as cells, and cells and numbers as text."""
