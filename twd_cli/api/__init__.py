"""Each command as a function on paths or DataFrames."""
