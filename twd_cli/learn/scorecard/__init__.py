"""Learning a scorecard: a short copy of the ensemble, in whole points."""
