"""Each kind of model in words and tables."""
