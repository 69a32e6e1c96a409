"""Semantic parsing as translation, and the executors of parses."""
