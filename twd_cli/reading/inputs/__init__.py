"""The files that go with a table: costs, prices, scores and models."""
