"""Where the table is in a text file."""
