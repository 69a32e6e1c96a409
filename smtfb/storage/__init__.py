"""Outputs that appear whole or not at all, and the arrays inside them."""
