"""Least-risk and three-way decisions from a table and a cost matrix."""
