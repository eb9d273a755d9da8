"""`twd compare` as a Document."""
