"""All that can be done with a forest, in one place for the API's users."""

from smtfb._ext.inside_outside import Distribution
from smtfb._ext.kbest import kbest
from smtfb._ext.pruning import prune
from smtfb._ext.weights import Weights
from smtfb.decoding.stored_forests import StoredForests, write_forests

__all__ = ["Distribution", "StoredForests", "Weights", "kbest", "prune", "write_forests"]
