"""Estimating class probabilities for rows that were never seen."""
