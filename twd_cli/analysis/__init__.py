"""Questions answered from counts and costs alone."""
