from collections.abc import Iterable

from smtfb._ext.derivations import Derivations
from smtfb._ext.forest import Forest
from smtfb._ext.weights import Weights

def envelopes(forest: Forest, weights: Weights, directions: Iterable[Weights], reach: float) -> Derivations: ...
