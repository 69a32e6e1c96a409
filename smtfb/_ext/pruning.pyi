from smtfb._ext.forest import Forest
from smtfb._ext.weights import Weights

def prune(forest: Forest, weights: Weights, edges: int) -> Forest: ...
