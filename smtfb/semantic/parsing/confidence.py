"""The probability that a parse is right: a logistic model of a few signs of trouble.

A chart's own distribution is not enough, since the best parse of nonsense often has no rival. So the model is fitted to
held-out questions, and to nonsense that is made from them.
"""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
import scipy  # Its subpackages load on first use, so parsing starts without them.

from smtfb._ext.derivations import Derivations
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.lexicon import Lexicon
from smtfb.semantic.parsing.words import Words

PRIOR = (0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
"""Coefficients that trust the chart."""
NONSENSE_SHARE = 0.15


def signs_of(analysis: Analysis, derivations: Derivations, output: str) -> list[float]:
    """What the confidence in an output is worked out from. `derivations` are all of a chart's; one yields it."""
    scores, outputs = derivations.scores, derivations.outputs()
    masses = [math.exp(score - scores[0]) for score in scores]
    share = sum(mass for mass, other in zip(masses, outputs, strict=True) if other == output) / sum(masses)
    features = derivations.features(outputs.index(output))
    return [
        1,
        math.log((share + 1e-9) / (1.01 - share)),
        -math.sqrt(max(0, -features.get("Guide", 0))),
        features.get("Untranslated", 0) + features.get("UntranslatedName", 0),
        features.get("BestChannel", 0) / analysis.words,
        math.sqrt(max(0, features.get("GivenWord", 0))),
        math.sqrt(analysis.unknown_words / analysis.words),
        math.sqrt(analysis.unknown_names / analysis.words),
    ]


def confidence(coefficients: Sequence[float], signs: Sequence[float]) -> float:
    return math.exp(-np.logaddexp(0, -np.dot(coefficients, signs)))


def calibrate(
    signs: Sequence[Sequence[float]], right: Sequence[float], prior: Sequence[float] = PRIOR, penalty: float = 0.1
) -> list[float]:
    """The coefficients of a logistic regression, drawn towards the prior's. A label may be a probability."""
    table, labels = np.reshape(signs, (-1, len(PRIOR))), np.array(right, float)

    def objective(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits, change = table @ coefficients, coefficients - prior
        loss = (np.logaddexp(0, logits) - labels * logits).sum() + penalty * change @ change
        return loss, (scipy.special.expit(logits) - labels) @ table + 2 * penalty * change

    return [round(float(value), 4) for value in scipy.optimize.minimize(objective, np.array(prior), jac=True).x]


def nonsense(questions: Sequence[Words], lexicon: Lexicon, rng: random.Random) -> Iterator[str]:
    """Questions whose telling words are unknown ones, and strings of known words in no order."""
    spellings = [word.spelling for words in questions for word in words.words]
    for words in rng.sample(questions, round(NONSENSE_SHARE * len(questions))):
        garbled = []
        for word in words.words:
            row = lexicon.rows.get(word.stem)
            idle = row is not None and lexicon.content[row] < 0.3 and word.shape == "a"
            garbled.append(word.spelling if idle else _scrambled(word.spelling, spellings, rng))
        yield " ".join(garbled)
        yield " ".join(rng.choices(spellings, k=len(words.words)))


def _scrambled(word: str, spellings: Sequence[str], rng: random.Random) -> str:
    letters = "".join(rng.choice(rng.choice(spellings)) for _ in range(max(4, len(word)))).lower()
    return letters.capitalize() if word[0].isupper() else letters
