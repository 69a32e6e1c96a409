import numpy as np
from numpy.typing import NDArray

from smtfb._ext.derivations import Derivations
from smtfb._ext.forest import Forest
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights

def envelopes(
    forest: Forest, weights: Weights, names: Vocabulary, directions: NDArray[np.float64], reach: float
) -> Derivations: ...
