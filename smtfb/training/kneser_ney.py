"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of lmplz (Heafield et al. 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.ngram_counts import NGramCounter
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.arpa import BEGIN, END, MAX_ORDER, NGrams, new_vocabulary
from smtfb.errors import InputError
from smtfb.progress import log
from smtfb.text.corpus import Corpus
from smtfb.text.escapes import ARPA

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
"""For counts of 0, 1, 2 and more, where an order's own statistics give no usable discounts."""

MAX_TOKENS = 2**31 - 1


@dataclass(frozen=True)
class _Level:
    """The n-grams of one order. Prefixes and suffixes index the order below."""

    first_words: NDArray[np.int32]
    prefixes: NDArray[np.int32]
    suffixes: NDArray[np.int32]
    counts: NDArray[np.int32]


def check_order(order: int) -> None:
    if not 1 <= order <= MAX_ORDER:
        raise InputError(f"--order must be from 1 to {MAX_ORDER}, not {order}")


def estimate(corpus: Corpus, order: int) -> NGrams:
    """An unpruned model of the words that occur in the corpus. Empty sentences are ignored."""
    check_order(order)
    vocabulary, text = _marked_text(corpus)
    model = NGrams(vocabulary, [], [], [])
    # Below the unigrams is one empty n-gram, which spreads its mass over every word but <s>.
    grams = np.empty((1, 0), np.int32)
    probabilities = np.array([1 / (len(vocabulary) - 1)])
    for n, level in enumerate(_levels(text, len(vocabulary), order), 1):
        probabilities, backoffs = _interpolate(level, _discounts(level.counts, n), probabilities)
        grams = np.column_stack((level.first_words, grams.take(level.suffixes, axis=0)))
        model.grams.append(grams)
        model.log_probs.append(_log10(probabilities))
        if n > 1:
            model.backoffs.append(_log10(backoffs))
    model.backoffs.append(np.zeros(len(grams), np.float32))
    model.log_probs[0][BEGIN] = 0  # It is given, never predicted.
    return model


def _marked_text(corpus: Corpus) -> tuple[Vocabulary, NDArray[np.int32]]:
    """The model's vocabulary, and in its ids the sentences, each between <s> and </s>."""
    lengths = corpus.lengths[corpus.lengths > 0] + 2
    if not len(lengths):
        raise InputError("the language model's text has no words; give it one sentence a line")
    ends = np.cumsum(lengths)
    if ends[-1] > MAX_TOKENS:
        raise InputError(f"the language model's text has over {MAX_TOKENS:,} tokens; use a part of it")
    vocabulary = new_vocabulary()
    ids = np.zeros(len(corpus.vocabulary), np.int32)
    used = np.flatnonzero(np.bincount(corpus.words))
    ids[used] = [vocabulary.add(ARPA.escape(corpus.vocabulary[word])) for word in used.tolist()]
    text = np.zeros(ends[-1], np.int32)
    text[ends - lengths], text[ends - 1] = BEGIN, END
    text[text == 0] = ids[corpus.words]
    return vocabulary, text


def _levels(text: NDArray[np.int32], words: int, order: int) -> Iterator[_Level]:
    """Each order in turn. Below the highest, an n-gram counts the distinct words before it, if there can be any."""
    counter = NGramCounter(text, words, BEGIN)
    counter.counts[BEGIN] = 0
    for n in range(1, order + 1):
        level = _Level(counter.first_words, counter.prefixes, counter.suffixes, counter.counts)
        if n < order:
            counter.advance()
            predecessors = np.bincount(counter.suffixes, minlength=len(level.counts))
            np.copyto(level.counts, predecessors, where=level.first_words != BEGIN)
        yield level


def _discounts(counts: NDArray[np.int32], order: int) -> NDArray[np.float64]:
    """What is taken from counts of 0, 1, 2 and more: Chen and Goodman's equation 26."""
    having = [np.count_nonzero(counts == count) for count in range(5)]
    if all(having[1:4]):
        scale = having[1] / (having[1] + 2 * having[2])
        discounts = [count - (count + 1) * scale * having[count + 1] / having[count] for count in (1, 2, 3)]
        if min(discounts) > 0:
            return np.array([0, *discounts])
    log.info("the text is too small or repetitive to estimate %d-gram discounts; using 0.5, 1 and 1.5", order)
    return np.array(FALLBACK_DISCOUNTS)


def _interpolate(
    level: _Level, discounts: NDArray[np.float64], lower: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """This order's probabilities, and the back-off weights of the order below, whose probabilities are `lower`."""
    taken = discounts.take(level.counts, mode="clip")
    totals = np.bincount(level.prefixes, level.counts, len(lower))
    freed = np.bincount(level.prefixes, taken, len(lower))
    probabilities = lower.take(level.suffixes)
    probabilities *= freed.take(level.prefixes)
    probabilities += level.counts
    probabilities -= taken
    probabilities /= totals.take(level.prefixes)
    return probabilities, np.divide(freed, totals, out=np.ones(len(lower)), where=totals > 0)


def _log10(values: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.log10(values).astype(np.float32)
