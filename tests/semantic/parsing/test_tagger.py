import math
import random
from collections import Counter

import numpy as np
import pytest

from smtfb._ext.name_tagger import Cues, NameTagger

SIZE = 6


def segmentations(start):
    if start >= SIZE:
        return [[]]
    named = [[(start, end), *rest] for end in range(start + 1, SIZE + 1) for rest in segmentations(end)]
    return segmentations(start + 1) + named


def test_probabilities_equal_enumeration():
    """Keys are stored in order of first sight, and that of a length is the length itself."""
    cues, tagger = Cues([[f"word {i}"] for i in range(SIZE)], {(1, 3): ["known"]}), NameTagger()
    tagger.learn(cues, [], 1, 0, 0)
    keys = tagger.to_arrays()["keys"]
    weights = np.random.default_rng(1).normal(size=(len(keys), 4)).astype(np.float32)
    lengths = {int(key): row[0] for key, row in zip(keys, weights, strict=True) if key <= SIZE}
    *words, known = weights[keys > SIZE]

    def score(start, end):
        inside = sum(words[i][2] + words[i][3] * (i > start) for i in range(start, end))
        return words[start][0] + words[end - 1][1] + inside + lengths[end - start] + known[0] * ((start, end) == (1, 3))

    masses, total = Counter(), 0
    for names in segmentations(0):
        mass = math.exp(sum(score(*span) for span in names))
        masses.update(dict.fromkeys(names, mass))
        total += mass
    found = NameTagger.from_arrays(keys, weights.ravel()).names(cues, 1e-12)
    assert found == pytest.approx({span: mass / total for span, mass in masses.items()}, rel=1e-4)


def test_learning_matches_the_frequencies_of_the_names():
    cues, tagger, rng = Cues([[f"word {i}"] for i in range(SIZE)], {}), NameTagger(), random.Random(1)
    for _ in range(3000):
        tagger.learn(cues, [(1, 4)] if rng.random() < 0.7 else [(2, 4)], 0.3, 0, 0)
    assert tagger.names(cues, 0.05) == pytest.approx({(1, 4): 0.7, (2, 4): 0.3}, abs=0.06)
