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

from smtfb.storage.arrays import Arrays, column, damaged_array

ITERATIONS = 8
LEAST_ASSOCIATION = 0.01
LEAST_RESEMBLANCE = 0.45
"""Of an unknown stem to the known one that it is read as: the Dice coefficient of their letter trigrams."""
LIKENESS_BONUS = 3.0
"""Each iteration adds this many times its count to a word and a fragment that are spelt alike."""
COMMON_WORD = 0.15
"""A word that occurs more often than this for each pair is taken for a function word."""
LEAST_RARITY = 0.05
"""A fragment that fewer than this share of the pairs lack stands for no word."""
SMOOTHING, MEETINGS_SMOOTHING, LIKENESS_LINKS = 0.5, 0.2, 2
"""Added to the count of a word or a fragment; to that of their meetings; and to their links if they are spelt alike."""
UNKNOWN_CONTENT = 0.5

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
    """Row i is stem i, and has the associations starts[i]..starts[i + 1].

    A stem's `content`, from 0 to 1, says how far a parse is expected to account for it.
    """

    def __init__(
        self, stems: Sequence[str], starts: NDArray[np.int32], associations: NDArray[Any], content: Sequence[float]
    ) -> None:
        self.stems, self.starts, self.associations, self.content = stems, starts, associations, content
        self.rows = {stem: row for row, stem in enumerate(stems)}
        self.nearest = lru_cache(1 << 14)(self._nearest)

    @classmethod
    def from_arrays(cls, arrays: Arrays, stems: Sequence[str], content: Sequence[float], fragments: int) -> "Lexicon":
        """A stored one, checked, because the compiled search follows its numbers without looking."""
        starts, table = column(arrays, "starts", np.int32, len(stems) + 1), column(arrays, "associations", ASSOCIATION)
        limits = dict.fromkeys(ASSOCIATION.names or (), 1e12) | {"fragment": fragments - 1, "cover": 1}
        in_range = all(((table[name] >= 0) & (table[name] <= limit)).all() for name, limit in limits.items())
        in_order = (np.diff(starts.astype(np.int64), prepend=0, append=len(table)) >= 0).all()
        if not (in_range and in_order and len(content) == len(stems)):
            raise damaged_array(starts, table)
        return cls(stems, starts, table, content)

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
    links = table["given_word"] * (np.array([words.get(stem, 0) for stem in stems]) + SMOOTHING)
    linked, bonus = links > 0, LIKENESS_LINKS * (table["likeness"] > 0)
    met = np.maximum(0, (links + bonus) / np.maximum(table["cover"], 1e-9) - MEETINGS_SMOOTHING - bonus)
    # A fragment without any association was left out for being in nearly every pair.
    counts = np.full(fragments, pairs, float)
    counts[table["fragment"]] = 0
    counts[table["fragment"][linked]] = links[linked] / table["given_fragment"][linked] - SMOOTHING
    listed = list(zip(stems, table["fragment"].tolist(), links.tolist(), met.tolist(), strict=True))
    return Tally(pairs, words, counts.tolist(), listed)


class _Totals(NamedTuple):
    """Over the pairs in hand and the earlier ones."""

    pairs: float
    words: Any
    fragments: Any
    rarity: Any
    """For each fragment, the share of the pairs that lack it."""


class _Links(NamedTuple):
    """Arrays with an item for each word and fragment that meet in a pair, or are spelt alike; in order of the word."""

    word: Any
    fragment: Any
    likeness: Any
    aligned: Any
    met: Any


def learn_lexicon(bags: Sequence[Bag], spellings: Sequence[dict[str, float]], earlier: Tally | None = None) -> Lexicon:
    """`spellings` gives, for each fragment, the share of its spelling that each stem makes up."""
    earlier, size = earlier or Tally(), len(spellings)
    stems = sorted({stem for bag in bags for stem in bag.stems}.union(*spellings, earlier.words))
    rows, pairs = {stem: row for row, stem in enumerate(stems)}, len(bags) + earlier.pairs
    words = _counts([[rows[stem] for stem in bag.stems] for bag in bags], len(stems))
    fragments = _counts([bag.fragments for bag in bags], size)
    before = np.pad(earlier.fragments, (0, size - len(earlier.fragments)))
    totals = _Totals(
        pairs,
        words=words.sum(axis=0) + [earlier.words.get(stem, 0) for stem in stems],
        fragments=fragments.sum(axis=0) + before,
        rarity=1 - np.minimum(1, (np.bincount(fragments.indices, minlength=size) + before) / max(1, pairs)),
    )
    # Function words turn up in the spelling of fragments by accident.
    common = {stems[row] for row in np.flatnonzero(totals.words > max(20, COMMON_WORD * pairs))}
    spellings = [{s: share for s, share in parts.items() if share == 1 or s not in common} for parts in spellings]
    alike = {rows[stem] * size + i: share for i, parts in enumerate(spellings) for stem, share in parts.items()}
    known = {rows[stem] * size + i: counted for stem, i, *counted in earlier.links if stem in rows}
    return _lexicon(stems, _link(words, fragments, totals, alike, known), totals)


def _link(
    words: Any, fragments: Any, totals: _Totals, alike: Mapping[int, float], known: Mapping[int, Sequence[float]]
) -> _Links:
    """The keys of `alike` and `known` are codes: a word's row times the number of fragments, plus a fragment."""
    size, (word_places, fragment_places) = len(totals.fragments), _meetings(words, fragments)
    codes = words.indices[word_places].astype(np.int64) * size + fragments.indices[fragment_places]
    links, link_of = np.unique(np.concatenate([codes, np.fromiter([*alike, *known], np.int64)]), return_inverse=True)
    link_of, of_alike, of_known = np.split(link_of, [len(codes), len(codes) + len(alike)])
    likeness, aligned, met = np.zeros((3, len(links)))
    likeness[of_alike] = list(alike.values())
    aligned[of_known], met[of_known] = np.reshape(list(known.values()), (-1, 2)).T
    word, fragment = np.divmod(links, size)
    sides = _Side(words, word_places, word, totals.words), _Side(fragments, fragment_places, fragment, totals.fragments)
    met += np.bincount(link_of, np.minimum(words.data[word_places], fragments.data[fragment_places]), len(links))
    return _Links(word, fragment, likeness, _align(*sides, link_of, likeness, aligned), met)


def _lexicon(stems: Sequence[str], links: _Links, totals: _Totals) -> Lexicon:
    """Turns counts into shares, and drops the weak associations."""
    word, fragment, likeness, aligned, met = links
    bonus, emitted = LIKENESS_LINKS * (likeness > 0), np.bincount(fragment, aligned + likeness, len(totals.fragments))
    table = np.zeros(len(word), ASSOCIATION)
    table["fragment"], table["likeness"] = fragment, likeness
    table["given_word"] = aligned / (totals.words[word] + SMOOTHING)
    table["given_fragment"] = aligned / (totals.fragments[fragment] + SMOOTHING)
    table["cover"] = np.minimum(0.99, (aligned + bonus) / (met + MEETINGS_SMOOTHING + bonus))
    emission = (aligned + likeness) / (emitted[fragment] + SMOOTHING)
    table["lift"] = emission * (totals.words.sum() + 1) / (totals.words[word] + 1)
    kept = (table["given_word"] * (0.3 + table["given_fragment"]) >= LEAST_ASSOCIATION) | (likeness > 0)
    kept &= (totals.rarity[fragment] > LEAST_RARITY) | (totals.pairs < 20)
    content = np.bincount(word, table["given_word"] * totals.rarity[fragment], len(stems))
    content = np.where(totals.words > 0, np.minimum(1, content), UNKNOWN_CONTENT)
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

    def __init__(self, counts: Any, places: NDArray[np.int64], by_link: NDArray[np.int64], totals: Any) -> None:
        self.places, self.by_link, self.items = places, by_link, counts.indices
        self.times = counts.data[places]
        self.null = (totals / max(1, totals.sum()))[counts.indices]

    def posteriors(self, other: "_Side", counts: NDArray[np.float64], link_of: NDArray[np.intp]) -> Any:
        """The chance of each meeting that this side's item is drawn from the other's."""
        chances = (counts / (np.bincount(other.by_link, counts) + 0.1)[other.by_link])[link_of] * other.times
        return chances / (np.bincount(self.places, chances, len(self.items)) + self.null)[self.places]


def _align(words: _Side, fragments: _Side, link_of: NDArray[np.intp], likeness: Any, earlier: Any) -> Any:
    """How often each word and fragment are expected to be aligned, counting the `earlier` times."""
    counts = earlier + np.bincount(link_of, minlength=len(likeness)) * 0.1
    for _ in range(ITERATIONS if len(link_of) else 0):
        counts = counts * (1 + LIKENESS_BONUS * (likeness > 0))
        forward = words.posteriors(fragments, counts, link_of) * words.times
        backward = fragments.posteriors(words, counts, link_of) * fragments.times
        counts = earlier + np.bincount(link_of, np.sqrt(forward * backward), len(likeness))
    return counts
