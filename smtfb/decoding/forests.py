"""All that can be done with a forest, in one place for the API's users."""

from collections.abc import Callable

from smtfb._ext import restriction
from smtfb._ext.derivations import Derivations
from smtfb._ext.forest import Forest
from smtfb._ext.grafting import with_derivation
from smtfb._ext.inside_outside import Distribution
from smtfb._ext.kbest import kbest
from smtfb._ext.lattice import Lattice
from smtfb._ext.pruning import prune
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Arc, Positions
from smtfb.decoding.stored_forests import StoredForests, write_forests

__all__ = [
    "Distribution",
    "StoredForests",
    "Weights",
    "any_of",
    "kbest",
    "keep",
    "prune",
    "restrict",
    "with_derivation",
    "write_forests",
]


def restrict(forest: Forest, target: Positions) -> Forest:
    """The derivations that yield these words, or a path of this lattice. May raise OverflowError."""
    return restriction.restrict(forest, Lattice(Vocabulary(forest.vocabulary), target))


def keep(forest: Forest, output: str, force: Callable[[], Derivations]) -> tuple[Forest, Forest]:
    """A forest that holds the output, and the output's part of it. Only if it has none is the forced one added."""
    if (own := restrict(forest, output.split())) or not len(forced := force()):
        return forest, own
    forest = with_derivation(forest, forced)
    return forest, restrict(forest, output.split())


def any_of(outputs: list[str]) -> Positions:
    """A lattice with one path for each of these outputs. Among several, none may be empty."""
    if len(outputs) == 1:
        return outputs[0].split()
    sentences = [output.split() for output in outputs]
    size = 1 + sum(len(words) - 1 for words in sentences)
    positions: list[list[Arc]] = [[]]
    for *words, last in sentences:
        here = 0
        for word in words:
            positions[here].append(Arc(word, len(positions) - here, None, {}))
            here = len(positions)
            positions.append([])
        positions[here].append(Arc(last, size - here, None, {}))
    return positions
