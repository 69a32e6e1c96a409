"""The decoder's defaults and limits, in a module light enough for the command line to import."""

DEFAULT_POP_LIMIT = 300
DEFAULT_MAX_LENGTH = 200
MAX_LENGTH = 2000
"""Words or lattice positions. Derivations are walked recursively, and this keeps them within a thread's stack."""
MAX_KBEST = 1_000_000
