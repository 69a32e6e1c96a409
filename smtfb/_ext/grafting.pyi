from smtfb._ext.derivations import Derivations
from smtfb._ext.forest import Forest

def with_derivation(forest: Forest, derivations: Derivations, index: int = 0) -> Forest: ...
