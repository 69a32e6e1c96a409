"""Choices and limits of word alignment, apart from the code so that `--help` can show them without loading it."""

SYMMETRIZATIONS = ("grow-diag-final-and", "grow-diag-final", "grow-diag", "intersect", "union", "forward", "reverse")
DEFAULT_SYMMETRIZATION = SYMMETRIZATIONS[0]

WORD_ORDERS = ("similar", "unrelated")
DEFAULT_WORD_ORDER = WORD_ORDERS[0]

DEFAULT_MAX_LENGTH = 100
MAX_LENGTH = 250
"""Positions in a training sentence are stored as bytes."""
