"""Bins, folds, calibration, and the learners of each kind of model."""
