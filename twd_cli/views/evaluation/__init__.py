"""`twd evaluate` as a Document."""
