from smtfb._ext.forest import Forest
from smtfb._ext.lattice import Lattice

def restrict(forest: Forest, target: Lattice) -> Forest: ...
