"""Models as values that answer rows. They need neither scipy nor scikit-learn."""
