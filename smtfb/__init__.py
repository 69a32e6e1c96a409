"""Hierarchical phrase-based translation that learns from feedback."""
