"""One result to one Document: the columns and the words, chosen once."""
