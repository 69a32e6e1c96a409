from smtfb._ext.derivations import Derivations
from smtfb._ext.forest import Forest
from smtfb._ext.weights import Weights

def kbest(forest: Forest, weights: Weights, k: int, distinct: bool = True) -> Derivations: ...
