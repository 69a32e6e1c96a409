"""Takes new sentence pairs into a translator, without touching what it has learnt.

The pairs get a corpus index and a language model of their own. Added to the main corpus, a few pairs would drown among
its counts; apart, their rules and n-grams have features that tuning can weigh.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smtfb._ext.rule_scoring import MARKS
from smtfb._ext.vocabulary import Vocabulary
from smtfb.decoding.language_models import MAX_LANGUAGE_MODELS, store_language_model
from smtfb.errors import InputError
from smtfb.storage.arrays import Arrays, load_arrays, save_arrays
from smtfb.storage.outputs import digest
from smtfb.storage.vocabulary import load_vocabulary, save_vocabulary
from smtfb.text.corpus import Corpus
from smtfb.training.alignment import align
from smtfb.training.folder import copy_model
from smtfb.training.index import build_index, indexed_pair
from smtfb.training.kneser_ney import estimate
from smtfb.training.links import Alignment, unusable_pairs
from smtfb.training.translator import ADAPTED, Translator, language_model_name

ORDER = 4
CONTEXT_PAIRS, PAIRS_PER_WORD = 5000, 8
"""Old pairs that are aligned beside the new ones: about this many, and at least so many for each source word."""
LANGUAGE_MODEL_SHARE = 0.2
MARK_WEIGHTS = (-2.0, 3.0)
"""Starting weights, as multiples of the language models' total weight. The marks favour long new rules."""


class Pair(NamedTuple):
    source: tuple[str, ...]
    target: tuple[str, ...]


class Adaptation:
    """New pairs, aligned, along with those that the model has taken in before."""

    def __init__(self, model: Translator, pairs: Sequence[Pair], jobs: int | None) -> None:
        self._model, self._settings = model, model.manifest.settings
        self._number = self._settings["language_models"] - bool(self._settings.get(ADAPTED))
        if self._number >= MAX_LANGUAGE_MODELS:
            raise InputError(f"the model has {self._number} language models, and adapting would add one too many")
        self._vocabulary = vocabulary = load_vocabulary(model.folder / "vocabulary")
        unusable = unusable_pairs(*_encoded(pairs, Vocabulary()), self._settings["max_length"])
        if unusable.all():
            raise InputError("there is no pair to adapt on: each has an empty side, or one that is too long")
        self.pairs = [*self._earlier_pairs(), *(pair for pair, bad in zip(pairs, unusable, strict=True) if not bad)]
        self._source, self._target = _encoded(self.pairs, vocabulary)
        index = load_arrays(model.folder / "index")
        context = _pairs_at(index, _pairs_that_share_words(index, self._source), vocabulary)
        links = align(
            *_encoded([*self.pairs, *context], vocabulary), symmetrization=self._settings["symmetrization"], jobs=jobs
        )
        starts = links.starts[: len(self.pairs) + 1]
        self._links = Alignment(links.links[: starts[-1]], starts)

    def write(self, folder: Path, hidden_sources: frozenset[tuple[str, ...]] = frozenset()) -> None:
        """A new model folder, which has not seen the pairs with `hidden_sources`."""
        hidden = np.array([pair.source in hidden_sources for pair in self.pairs])
        source, target = self._source.blanked(hidden), self._target.blanked(hidden)
        sizes = np.diff(self._links.starts)
        links = Alignment(self._links.links[np.repeat(~hidden, sizes)], np.append(0, np.cumsum(sizes * ~hidden)))
        copy_model(self._model.folder, folder, self._weights())
        language_model = folder / f"lm{self._number + 1}"
        for part in filter(Path.exists, (folder / "vocabulary", folder / ADAPTED, language_model)):
            shutil.rmtree(part)  # Only links to the model's files.
        save_vocabulary(self._vocabulary, folder / "vocabulary")
        save_arrays(folder / ADAPTED, build_index(source, target, links))
        store_language_model(estimate(target, ORDER), language_model)
        manifest = self._model.manifest
        replace(
            manifest,
            settings={**manifest.settings, "language_models": self._number + 1, ADAPTED: len(self.pairs)},
            inputs={**manifest.inputs, ADAPTED: digest(map(repr, self.pairs))},
        ).save(folder)

    def _earlier_pairs(self) -> list[Pair]:
        if not self._settings.get(ADAPTED):
            return []
        index = load_arrays(self._model.folder / ADAPTED)
        return _pairs_at(index, range(len(index["target_starts"]) - 1), self._vocabulary)

    def _weights(self) -> dict[str, float]:
        """The new language model takes a share of the others' weight, so that outputs keep their length."""
        weights = dict(self._model.weights.items())
        if self._settings.get(ADAPTED):
            return weights
        *others, name = map(language_model_name, range(self._number + 1))
        total = abs(sum(weights.get(other, 0) for other in others))
        weights |= {other: (1 - LANGUAGE_MODEL_SHARE) * weights.get(other, 0) for other in others}
        weights |= {name: LANGUAGE_MODEL_SHARE * total, f"{name}_OOV": 0.0}
        return weights | {mark: share * total for mark, share in zip(MARKS, MARK_WEIGHTS, strict=True)}


def _encoded(pairs: Sequence[Pair], vocabulary: Vocabulary) -> tuple[Corpus, Corpus]:
    return Corpus.encode((p.source for p in pairs), vocabulary), Corpus.encode((p.target for p in pairs), vocabulary)


def _pairs_at(index: Arrays, numbers: Sequence[int], vocabulary: Vocabulary) -> list[Pair]:
    sides = (indexed_pair(index, number) for number in numbers)
    return [Pair(*(tuple(map(vocabulary.__getitem__, side.tolist())) for side in pair)) for pair in sides]


def _pairs_that_share_words(index: Arrays, source: Corpus) -> list[int]:
    """For each word of `source`, indexed pairs that are evenly spaced among its occurrences."""
    starts, words = index["word_starts"], np.unique(source.words)
    words = words[words < len(starts) - 1]
    count = max(PAIRS_PER_WORD, CONTEXT_PAIRS // max(1, len(words)))
    first, sizes = starts[words, None], (starts[words + 1] - starts[words])[:, None].astype(np.int64)
    occurrences = (first + sizes * np.arange(count) // count)[sizes[:, 0] > 0]
    pairs = np.searchsorted(index["sentence_starts"], index["suffixes"][occurrences], side="right") - 1
    return np.unique(pairs).tolist()  # type: ignore[no-any-return]
