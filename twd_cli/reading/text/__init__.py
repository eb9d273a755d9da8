"""Delimited text into batches of rows."""
