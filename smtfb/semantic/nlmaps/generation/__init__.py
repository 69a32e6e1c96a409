"""Synthetic questions and parses about an extract: `generator` fills `templates` from `phrases` and a `survey`."""
