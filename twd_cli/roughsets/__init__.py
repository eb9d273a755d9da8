"""Reducts and staged decisions."""
