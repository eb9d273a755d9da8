"""Learning a scorecard: a teacher first, and then its distilled copy."""
