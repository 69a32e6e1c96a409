"""Learning from logs of rated outputs, and estimating from them what a policy would earn."""
