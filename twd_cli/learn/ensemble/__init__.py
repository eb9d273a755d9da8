"""Learning the ensemble, which is also the scorecard's teacher."""
