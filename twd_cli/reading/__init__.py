"""Files, pipes and DataFrames into core types."""
