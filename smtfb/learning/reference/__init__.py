"""Learning from reference translations."""
