"""A decision table into Counts, here or on a cluster."""
