"""Learning which test to order next."""
