"""Parquet, DataFrames and workbooks, whose cells arrive with their types."""
