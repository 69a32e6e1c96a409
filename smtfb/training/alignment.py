"""Word alignment: Model 1, then HMMs, with the two directions trained to agree (Liang et al. 2006)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from smtfb._ext.alignment import JUMP_WIDTHS, Model, PairCounts
from smtfb._ext.links import symmetrize
from smtfb._ext.translation_table import TranslationTable
from smtfb.errors import InputError, excerpt
from smtfb.parallel import ordered_map
from smtfb.progress import track
from smtfb.text.corpus import Corpus
from smtfb.training.attachment import NO_LINK, attach_unlinked
from smtfb.training.limits import DEFAULT_SYMMETRIZATION, DEFAULT_WORD_ORDER, SYMMETRIZATIONS, WORD_ORDERS
from smtfb.training.links import Alignment, check_pairs
from smtfb.training.translation_table import Counts, View, add_view, null_weights, views_of


@dataclass(frozen=True)
class _Iteration:
    markov: bool
    """Whether word order counts. Model 1 iterations see prefixes only, which keeps their dense tables small."""
    least_count: float
    """Links expected less than this in a sentence are not counted."""
    geometric: bool = False
    """A product of posteriors drives links towards one to one. Its square root lets a compound keep several."""


SCHEDULE = (
    *[_Iteration(markov=False, least_count=5e-6)] * 3,
    *[_Iteration(markov=True, least_count=0.01)] * 2,
    *[_Iteration(markov=True, least_count=0.01, geometric=True)] * 2,
)
NULL_ODDS = 1 / 3
"""Of drawing a word from nothing, against drawing it from the other side."""
LEAST_POSTERIOR = 0.35
JUMP_FLOORS = {"similar": 0.002, "unrelated": 0.25}
"""Added to the probability of every jump. Under a high floor, word order does little more than break ties."""

_BATCH_CELLS = 1 << 16


def align(
    source: Corpus,
    target: Corpus,
    *,
    symmetrization: str = DEFAULT_SYMMETRIZATION,
    word_order: str = DEFAULT_WORD_ORDER,
    jobs: int | None = None,
) -> Alignment:
    """Link the words of two corpora that share a vocabulary. A pair with an empty side gets no links.

    `word_order` is "unrelated" where order says little about links, as between questions and linearised trees.
    """
    _check_choice("symmetrization", symmetrization, SYMMETRIZATIONS)
    _check_choice("word order", word_order, WORD_ORDERS)
    check_pairs(source, target)
    if source.vocabulary is not target.vocabulary:
        raise ValueError("the two corpora must share one vocabulary")
    reverse, forward = (np.full(len(side.words), NO_LINK, np.uint8) for side in (source, target))
    if batches := _batches(source, target):
        model = _train(source, target, batches, JUMP_FLOORS[word_order], jobs)
        list(ordered_map(lambda batch: model.decode(*batch, LEAST_POSTERIOR, reverse, forward), batches, jobs))
        attach_unlinked(forward, source, target)
    return Alignment(*symmetrize(forward, target.starts, reverse, source.starts, symmetrization))


def _check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"unknown {what} {excerpt(value)}; choose from {', '.join(choices)}")


def _batches(source: Corpus, target: Corpus) -> list[tuple[int, int]]:
    """Runs of pairs that take about equal work. They do not depend on the number of threads, so sums do not either."""
    cells = source.lengths * target.lengths
    firsts = np.searchsorted(np.cumsum(cells), np.arange(0, cells.sum(), _BATCH_CELLS), side="right")
    return list(pairwise([*np.unique(firsts).tolist(), len(source)]))


def _train(source: Corpus, target: Corpus, batches: list[tuple[int, int]], floor: float, jobs: int | None) -> Model:
    views = views_of(source, target)
    table = TranslationTable()
    nulls = np.full((2, len(source.vocabulary)), NULL_ODDS, np.float32)
    jumps = np.tile(1 / np.sqrt(1 + abs(JUMP_WIDTHS - 1)), (2, 1)).astype(np.float32)
    for iteration in track(SCHEDULE, "Aligning"):
        model = Model(source, target, table, nulls, jumps if iteration.markov else None)
        counts, jump_counts = _expect(model, iteration, views if iteration.markov else views[:1], batches, jobs)
        del model  # Its table goes before the next is built.
        table = TranslationTable()
        for view, view_counts in zip(views, counts, strict=False):
            add_view(table, view, view_counts)
        if iteration.markov:
            nulls = (NULL_ODDS * null_weights(views[0], counts[0])).astype(np.float32)
            jumps = (jump_counts / (jump_counts.sum(axis=1, keepdims=True) + 1) + floor).astype(np.float32)
    return Model(source, target, table, nulls, jumps)


def _expect(
    model: Model, iteration: _Iteration, views: list[View], batches: list[tuple[int, int]], jobs: int | None
) -> tuple[list[Counts], NDArray[np.float64]]:
    counters = [PairCounts(view.classes) for view in views]
    jumps = np.zeros((2, len(JUMP_WIDTHS)))
    for batch in ordered_map(lambda run: model.expect(*run, iteration.least_count, iteration.geometric), batches, jobs):
        jumps += batch.jumps
        for counter in counters:
            counter.add(batch)
    return [Counts(*counter.columns()) for counter in counters], jumps
