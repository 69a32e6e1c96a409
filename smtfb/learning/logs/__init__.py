"""Logs of outputs and their ratings: reading, appending, and the policy that they record."""
