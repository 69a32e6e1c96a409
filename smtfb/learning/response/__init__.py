"""Learning from whether a downstream task succeeded."""
