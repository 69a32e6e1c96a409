"""Lines, tokens, case and spelling."""
