"""Options and printing. Each command is a few lines over the Python API."""
