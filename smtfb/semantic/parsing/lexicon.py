"""Which words go with which fragments.

They are aligned by Model 1 in both directions, trained to agree (Liang et al. 2006): the order of a parse says too
little about that of its question for anything more. A word that is spelt like part of a fragment starts ahead.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

ITERATIONS = 8
LEAST_ASSOCIATION = 0.01
LEAST_RESEMBLANCE = 0.45
LIKENESS_BONUS = 3.0
COMMON_WORD = 0.15
LEAST_RARITY = 0.05
NULL_WEIGHT = 1.0

ASSOCIATION = np.dtype(
    [("fragment", np.int32)]
    + [(name, np.float32) for name in ("given_word", "given_fragment", "cover", "lift", "likeness")]
)
"""See ext/question.pxd."""


class Bag(NamedTuple):
    """A training pair: its stems outside names, and the numbers of its fragments."""

    stems: Sequence[str]
    fragments: Sequence[int]


class Lexicon:
    """Row i is stem i, and has the associations starts[i]..starts[i + 1]."""

    def __init__(
        self, stems: Sequence[str], starts: NDArray[np.int32], associations: NDArray[Any], content: Sequence[float]
    ) -> None:
        self.stems, self.starts, self.associations, self.content = stems, starts, associations, content
        self.rows = {stem: row for row, stem in enumerate(stems)}
        self.nearest = lru_cache(1 << 14)(self._nearest)

    def left_of(self, stem: str, fragments: Container[int]) -> float:
        """The content of a word that these fragments do not account for. An unknown word has all of it left."""
        if (row := self.rows.get(stem)) is None:
            return 1
        links = self.associations[self.starts[row] : self.starts[row + 1]][["fragment", "given_word"]].tolist()
        return self.content[row] - sum(float(share) for fragment, share in links if fragment in fragments)

    def _nearest(self, stem: str) -> int:
        """The row of the stem that shares most letter trigrams with an unknown one, or -1 if none is close."""
        trigrams = _trigrams(stem)
        shared = Counter(row for trigram in trigrams for row in self._by_trigram.get(trigram, ()))
        scored = [(2 * count / (len(trigrams) + len(self.stems[row])), -row) for row, count in shared.items()]
        resemblance, row = max(scored, default=(0, 0))
        return -row if resemblance >= LEAST_RESEMBLANCE and stem.isalpha() else -1

    @cached_property
    def _by_trigram(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, stem in enumerate(self.stems):
            for trigram in _trigrams(stem):
                rows[trigram].append(row)
        return rows


def _trigrams(stem: str) -> set[str]:
    return {f"<{stem}>"[i : i + 3] for i in range(len(stem))}


class Tally(NamedTuple):
    """The counts behind a lexicon, which further pairs are added to."""

    pairs: float = 0
    words: Mapping[str, int] = {}
    fragments: Sequence[float] = ()
    links: Sequence[tuple[str, int, float, float]] = ()
    """A stem, a fragment, how often they were aligned, and how often they met."""


def tally_of(lexicon: Lexicon, words: Mapping[str, int], fragments: int, pairs: float) -> Tally:
    """A lexicon stores shares. Given how often each word occurred, they lead back to the counts."""
    table, stems = lexicon.associations, np.repeat(lexicon.stems, np.diff(lexicon.starts)).tolist()
    links = table["given_word"] * (np.array([words.get(stem, 0) for stem in stems]) + 0.5)
    linked, bonus = links > 0, 2 * (table["likeness"] > 0)
    met = np.maximum(0, (links + bonus) / np.maximum(table["cover"], 1e-9) - 0.2 - bonus)
    # A fragment without any association was left out for being in nearly every pair.
    counts = np.full(fragments, pairs, float)
    counts[table["fragment"]] = 0
    counts[table["fragment"][linked]] = links[linked] / table["given_fragment"][linked] - 0.5
    listed = list(zip(stems, table["fragment"].tolist(), links.tolist(), met.tolist(), strict=True))
    return Tally(pairs, words, counts.tolist(), listed)


def learn_lexicon(bags: Sequence[Bag], spellings: Sequence[dict[str, float]], earlier: Tally | None = None) -> Lexicon:
    """`spellings` gives, for each fragment, the share of its spelling that each stem makes up."""
    earlier, size = earlier or Tally(), len(spellings)
    stems = sorted({stem for bag in bags for stem in bag.stems}.union(*spellings, earlier.words))
    rows, total = {stem: row for row, stem in enumerate(stems)}, len(bags) + earlier.pairs
    words = _counts([[rows[stem] for stem in bag.stems] for bag in bags], len(stems))
    fragments = _counts([bag.fragments for bag in bags], size)
    before = np.pad(earlier.fragments, (0, size - len(earlier.fragments)))
    word_counts = words.sum(axis=0) + [earlier.words.get(stem, 0) for stem in stems]
    fragment_counts = fragments.sum(axis=0) + before
    rarity = 1 - np.minimum(1, (np.bincount(fragments.indices, minlength=size) + before) / max(1, total))
    # Function words turn up in the spelling of fragments by accident.
    common = {stems[row] for row in np.flatnonzero(word_counts > max(20, COMMON_WORD * total))}
    spellings = [{s: share for s, share in parts.items() if share == 1 or s not in common} for parts in spellings]
    alike = {rows[stem] * size + i: share for i, parts in enumerate(spellings) for stem, share in parts.items()}
    known = {rows[stem] * size + i: counted for stem, i, *counted in earlier.links if stem in rows}

    word_places, fragment_places = _meetings(words, fragments)
    codes = words.indices[word_places].astype(np.int64) * size + fragments.indices[fragment_places]
    pairs, pair_of = np.unique(np.concatenate([codes, np.fromiter([*alike, *known], np.int64)]), return_inverse=True)
    pair_of, of_alike, of_known = np.split(pair_of, [len(codes), len(codes) + len(alike)])
    likeness, linked, met = np.zeros((3, len(pairs)))
    likeness[of_alike] = list(alike.values())
    linked[of_known], met[of_known] = np.reshape(list(known.values()), (-1, 2)).T
    word, fragment = np.divmod(pairs, size)
    sides = _Side(words, word_places, word, word_counts), _Side(fragments, fragment_places, fragment, fragment_counts)
    counts = _align(*sides, pair_of, likeness, linked)
    met += np.bincount(pair_of, np.minimum(words.data[word_places], fragments.data[fragment_places]), len(pairs))

    table = np.zeros(len(pairs), ASSOCIATION)
    table["fragment"], table["likeness"] = fragment, likeness
    table["given_word"] = counts / (word_counts[word] + 0.5)
    table["given_fragment"] = counts / (fragment_counts[fragment] + 0.5)
    table["cover"] = np.minimum(0.99, (counts + 2 * (likeness > 0)) / (met + 0.2 + 2 * (likeness > 0)))
    emitted = np.bincount(fragment, counts + likeness, size)
    table["lift"] = (counts + likeness) / (emitted[fragment] + 0.5) * (word_counts.sum() + 1) / (word_counts[word] + 1)
    kept = (table["given_word"] * (0.3 + table["given_fragment"]) >= LEAST_ASSOCIATION) | (likeness > 0)
    kept &= (rarity[fragment] > LEAST_RARITY) | (total < 20)
    content = np.bincount(word, table["given_word"] * rarity[fragment], len(stems))
    content = np.where(word_counts > 0, np.minimum(1, content), 0.5)
    starts = np.searchsorted(word[kept], np.arange(len(stems) + 1)).astype(np.int32)
    return Lexicon(stems, starts, table[kept], content.tolist())


def _counts(sentences: Sequence[Sequence[int]], size: int) -> Any:
    starts = np.cumsum([0, *map(len, sentences)])
    items = np.array([item for sentence in sentences for item in sentence], np.int64)
    counts = scipy.sparse.csr_array((np.ones(len(items)), items, starts), shape=(len(sentences), size))
    counts.sum_duplicates()
    return counts


def _meetings(words: Any, fragments: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every word with every fragment of its pair, as places in the two matrices."""
    sentence = np.repeat(np.arange(words.shape[0]), np.diff(words.indptr))
    partners = np.diff(fragments.indptr)[sentence]
    word_places = np.repeat(np.arange(words.nnz), partners)
    offsets = fragments.indptr[sentence] - (np.cumsum(partners) - partners)
    return word_places, np.arange(len(word_places)) + offsets[word_places]


class _Side:
    """The words or the fragments of all pairs."""

    def __init__(self, counts: Any, places: NDArray[np.int64], by_pair: NDArray[np.int64], totals: Any) -> None:
        self.places, self.by_pair, self.items = places, by_pair, counts.indices
        self.times = counts.data[places]
        self.null = NULL_WEIGHT * (totals / max(1, totals.sum()))[counts.indices]

    def posteriors(self, other: "_Side", counts: NDArray[np.float64], pair_of: NDArray[np.intp]) -> Any:
        """The chance of each meeting that this side's item is drawn from the other's."""
        chances = (counts / (np.bincount(other.by_pair, counts) + 0.1)[other.by_pair])[pair_of] * other.times
        return chances / (np.bincount(self.places, chances, len(self.items)) + self.null)[self.places]


def _align(words: _Side, fragments: _Side, pair_of: NDArray[np.intp], likeness: Any, earlier: Any) -> Any:
    """The expected number of links of each pair of a word and a fragment, with the `earlier` ones."""
    counts = earlier + np.bincount(pair_of, minlength=len(likeness)) * 0.1
    for _ in range(ITERATIONS if len(pair_of) else 0):
        counts = counts * (1 + LIKENESS_BONUS * (likeness > 0))
        forward = words.posteriors(fragments, counts, pair_of) * words.times
        backward = fragments.posteriors(words, counts, pair_of) * fragments.times
        counts = earlier + np.bincount(pair_of, np.sqrt(forward * backward), len(likeness))
    return counts
