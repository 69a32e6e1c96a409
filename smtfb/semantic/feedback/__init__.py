"""Teaches the chart parser from a log of judged parses. docs/parser-feedback.md describes the method."""
