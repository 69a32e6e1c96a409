"""The aligner's M-step for words: translation weights that back off from whole words to their first letters.

A weight is a probability divided by the drawn word's relative frequency. That changes no posterior, and puts words
and prefixes on one scale, where 1 means "no evidence". Arrays with two rows have the source side first.
"""

import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.translation_table import TranslationTable
from smtfb.text.corpus import Corpus

PREFIX_LETTERS = 4

# These three are in occurrences. Agreement counts an occurrence as less than 1, so they are scaled to match.
PREFIX_PRIOR = 1.0
"""How strongly a prefix is drawn towards translating as anything."""
WORD_PRIOR = 10.0
"""How strongly a word is drawn towards translating as its prefix does."""
COGNATE_COUNT = 2.0
"""Links granted to a prefix that both sides have: names, numbers and cognates."""


@dataclass(frozen=True)
class View:
    """A division of the vocabulary into classes."""

    classes: NDArray[np.int32]
    frequencies: NDArray[np.int64]
    """Of each class, on each side."""
    prior: float
    cognates: NDArray[np.int32]
    """Classes that are expected to translate as themselves."""


class Counts(NamedTuple):
    """Expected links between the classes of a view."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    links: NDArray[np.float32]

    def totals(self, view: View) -> NDArray[np.float64]:
        size = view.frequencies.shape[1]
        return np.array([np.bincount(side, self.links, size) for side in (self.sources, self.targets)], np.float64)


def views_of(source: Corpus, target: Corpus) -> list[View]:
    """Prefixes, then whole words. Both ignore case, accents, and punctuation that is attached to a word."""
    words = [_fold(word) for word in source.vocabulary]
    prefixes, frequencies = _classify([word[:PREFIX_LETTERS] for word in words], source, target)
    cognates = np.flatnonzero(frequencies.all(axis=0)).astype(np.int32)
    return [
        View(prefixes, frequencies, PREFIX_PRIOR, cognates),
        View(*_classify(words, source, target), WORD_PRIOR, cognates[:0]),
    ]


def _fold(word: str) -> str:
    word = word.casefold()
    if not (word.isascii() and word.isalnum()):
        # Only accents of the Latin kind go: in other scripts, combining marks are the vowels.
        letters = [letter for letter in unicodedata.normalize("NFD", word) if not "\u0300" <= letter <= "\u036f"]
        kept = "".join(letter for letter in letters if not unicodedata.category(letter).startswith("P"))
        word = unicodedata.normalize("NFC", kept) or word
    return word


def _classify(keys: list[str], *sides: Corpus) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    numbers: dict[str, int] = {}
    classes = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)
    return classes, np.array([np.bincount(classes[side.words], minlength=len(numbers)) for side in sides])


def add_view(table: TranslationTable, view: View, counts: Counts) -> None:
    """Interpolate a view's relative frequencies with what the table holds, under a Dirichlet prior."""
    words = view.frequencies.sum(axis=1, keepdims=True)
    occurrence = max(float(counts.links.sum(dtype=np.float64)), 1.0) / words.min()
    granted = np.full(len(view.cognates), COGNATE_COUNT * occurrence, np.float32)
    sources, targets = (np.append(side, view.cognates) for side in (counts.sources, counts.targets))
    counts = Counts(sources, targets, np.append(counts.links, granted))
    own = 1 / (counts.totals(view) + view.prior * occurrence)
    rarity = words / np.maximum(view.frequencies, 1)
    factors = np.stack((own, own * view.prior * occurrence, rarity), axis=-1, dtype=np.float32)
    table.add_view(view.classes, *counts, factors)


def null_weights(view: View, counts: Counts) -> NDArray[np.float64]:
    """For each side and word, how much more often than the average word it goes unlinked."""
    # The floor keeps a word that was always linked from being forced into a link.
    unlinked = np.maximum(view.frequencies - counts.totals(view), 0) + 0.01 * view.frequencies
    average = unlinked.sum(axis=1, keepdims=True) / view.frequencies.sum(axis=1, keepdims=True)
    weights: NDArray[np.float64] = (unlinked / average + 1) / (view.frequencies + 1)
    return weights.take(view.classes, axis=1)
