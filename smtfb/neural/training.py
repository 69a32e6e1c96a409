"""Learns a neural parser from pairs of questions and trees, by maximum likelihood."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path as FilePath
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from smtfb.errors import InputError
from smtfb.learning.history import History
from smtfb.learning.loop import Schedule, State, Validation, train
from smtfb.neural.hardware import best_device, learning
from smtfb.neural.network import Network
from smtfb.neural.optimizer import Optimizer, Parameters, with_parameters
from smtfb.neural.options import Options, Path, Question
from smtfb.neural.parts import save_network, save_reader
from smtfb.neural.reading import QuestionReader
from smtfb.neural.search import score_paths
from smtfb.neural.settings import NeuralSettings
from smtfb.parallel import ordered_map
from smtfb.progress import track
from smtfb.semantic.parsing.fragments import Kind
from smtfb.semantic.parsing.pairs import Pair, Pairs
from smtfb.semantic.parsing.tagger import train_tagger
from smtfb.storage.outputs import Work
from smtfb.training.folder import Manifest

FOLDS = 4
"""A tagger is too sure of its own training pairs, so the network reads each pair through one that has not seen it."""
RARE_SHARE, LEAST_RARE = 0.005, 3
WARM_UP = 0.05
"""The share of the steps in which the rate rises. It then falls to nothing."""
POOL = 6
"""Batches that are sorted by length together. More would save padding, but give each batch a single template."""
MASTERED, REVISION = 0.15, 0.2
"""A pair whose last loss was below the first may sit an epoch out, which leaves the time to rare templates. It is taken
with at least the second probability. The pairs of an ambiguous question are never mastered, so their odds stay true."""
WATCHED = 256


class Lesson(NamedTuple):
    question: Question
    path: Path


def train_into(
    work: Work, manifest: Manifest, data: Pairs, settings: NeuralSettings, seed: int, jobs: int | None
) -> None:
    reader, options, lessons = make_lessons(data, seed, jobs)
    if not lessons:
        raise InputError("no pair can be learnt from; check that the questions and the parses belong together")
    parameters, history = _fit(options, lessons, settings, seed, jobs, work.checkpoints)
    save_reader(reader, options, work.result)
    save_network(parameters, manifest, work.result)
    history.save(work.result)


def _fit(
    options: Options,
    lessons: Sequence[Lesson],
    settings: NeuralSettings,
    seed: int,
    jobs: int | None,
    checkpoints: FilePath,
) -> tuple[Parameters, History]:
    watched = lessons[:: math.ceil(len(lessons) / WATCHED)]
    epochs = settings.epochs_for(len(lessons))
    with learning(jobs):
        torch.manual_seed(seed % 2**63)
        network = Network(options, settings).to(best_device())

        def likelihood(parameters: Mapping[str, NDArray[Any]]) -> float:
            scores = score_paths(with_parameters(network, parameters), *zip(*watched, strict=True))
            return 100 * float(np.exp(scores).mean())

        learner = _Likelihood(network, lessons, settings, epochs)
        validation = Validation("training likelihood", likelihood)
        return train(learner, validation, Schedule(epochs, None, seed), checkpoints / "epoch.npz", {})


def make_lessons(data: Pairs, seed: int, jobs: int | None) -> tuple[QuestionReader, Options, list[Lesson]]:
    pairs = data.shuffled(seed)
    folds = [[pair.tagged for i, pair in enumerate(pairs) if i % FOLDS != fold] for fold in range(FOLDS + 1)]
    taggers = list(track(ordered_map(lambda fold: train_tagger(fold, seed), folds, jobs), "Tagging", len(folds)))
    suffixes = sorted({(f.copies, f.leaves[-1].token) for f in data.automaton.fragments if f.copies})
    rare = max(LEAST_RARE, round(RARE_SHARE * len(pairs)))
    options = Options(data.language, _vocabulary(data))
    shared = options.strings, data.cased, rare, suffixes
    readers = [QuestionReader(data.gazetteer, data.copier, tagger, *shared) for tagger in taggers]
    lessons = [lesson for i, pair in enumerate(pairs) for lesson in _lessons(readers[i % FOLDS], options, pair)]
    return readers[-1], options, lessons


def _vocabulary(data: Pairs) -> list[str]:
    """The grammar's own tokens, and those that some parse could not copy."""
    tokens = {data.language.token(production) for production in data.language.productions if not production.is_open}
    tokens.update(leaf.token for f in data.automaton.fragments for leaf in f.leaves if not leaf.copies)
    return sorted(tokens)


def _lessons(reader: QuestionReader, options: Options, pair: Pair) -> Iterator[Lesson]:
    """A second derivation copies a rare string, as if the vocabulary lacked it."""
    for steps in pair.derivations:
        copies = [step.copy for step in steps if step.copy]
        hidden = {
            reader.copier.language.spell(copy.text) + fragment.leaves[-1].token
            for fragment, copy, _ in steps
            if copy and copy.kind == Kind.WORD
        }
        question = options.question(reader.read_with(pair.words, pair.known, pair.tagged.cased, copies), hidden)
        if path := options.path(question, pair.tokens):
            yield Lesson(question, path)


def batches_by_length(lengths: NDArray[Any], size: int, random: np.random.Generator) -> list[NDArray[np.intp]]:
    batches: list[NDArray[np.intp]] = []
    for pool in np.array_split(random.permutation(len(lengths)), math.ceil(len(lengths) / (POOL * size))):
        batches += np.array_split(pool[np.argsort(lengths[pool], kind="stable")], math.ceil(len(pool) / size))
    return [batches[number] for number in random.permutation(len(batches))]


class _Likelihood:
    def __init__(self, network: Network, lessons: Sequence[Lesson], settings: NeuralSettings, epochs: int) -> None:
        self._network, self._lessons, self._epochs = network, lessons, epochs
        self._lengths = np.array([len(lesson.path.choices) for lesson in lessons])
        self._batch_size = min(settings.batch_size, math.ceil(len(lessons) / 8))
        self._optimizer = Optimizer(network, settings.learning_rate, average=False, clip=5)
        self._finished, self._losses = 0, np.full(len(lessons), np.inf)

    def run_epoch(self, random: np.random.Generator) -> int:
        network = self._network.train()
        torch.manual_seed(random.integers(2**63))
        due = np.flatnonzero(random.random(len(self._losses)) < REVISION + self._losses / MASTERED)
        due = due if len(due) else np.arange(len(self._losses))
        batches = [due[batch] for batch in batches_by_length(self._lengths[due], self._batch_size, random)]
        for step, batch in enumerate(track(batches, "training")):
            questions, paths = zip(*(self._lessons[number] for number in batch), strict=True)
            scores = network.score(network.encode(questions), paths).sum(1)
            self._losses[batch] = -scores.detach().cpu().numpy()
            done = (self._finished + (step + 0.5) / len(batches)) / self._epochs
            self._optimizer.ascend(scores.mean(), min(done / WARM_UP, (1 - done) / (1 - WARM_UP)))
        self._finished += 1
        return len(batches)

    def weights(self) -> Parameters:
        return self._optimizer.weights()

    def why_no_update(self) -> str:
        return "there is no pair to learn from"

    def state(self) -> State:
        steps, arrays = self._optimizer.state()
        return State([steps, self._finished], {**arrays, "losses": self._losses})

    def restore(self, state: State) -> None:
        (steps, self._finished), self._losses = state.plain, state.arrays["losses"]
        self._optimizer.restore(State(steps, state.arrays))
