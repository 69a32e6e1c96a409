"""Beam search, sampling and scoring, each over many questions at once."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from smtfb.neural.grid import Grid
from smtfb.neural.network import Network
from smtfb.neural.options import DEAD_END, Path, Question
from smtfb.semantic.parsing.settings import MOST_NODES

Numbers: TypeAlias = NDArray[np.intp]

_WORDS_AT_ONCE = 20_000
"""Rows times their longest question or parse. It bounds the memory of a search."""
_ROWS_OF_A_STEP = 12
"""Scoring holds every step's options at once, so it takes smaller groups."""
_IMPOSSIBLE, _ROUNDING = -1e20, 1e-3


class Written(NamedTuple):
    output: str
    score: float
    """Its log probability."""


class _Prefixes:
    """The unfinished parses of some questions, one a row, and those that are finished."""

    def __init__(self, network: Network, questions: Sequence[Question]) -> None:
        self._network, self._questions, self._encoded = network, questions, network.encode(questions)
        self.owners, self.scores = np.arange(len(questions)), np.zeros(len(questions))
        self.finished: list[list[Written]] = [[] for _ in questions]
        self._positions = [network.options.constraints.start] * len(questions)
        self._outputs = [""] * len(questions)
        self._chosen, self._states = np.full(len(questions), DEAD_END), self._encoded.start
        self._used = torch.zeros_like(self._encoded.rows, dtype=torch.bool)
        self._in_grid = self.owners  # The questions that `_encoded` still holds.
        self._steps_left = MOST_NODES

    def predict(self) -> Tensor:
        """Rows by options. Call it once before each `extend`."""
        network, grid = self._network, self._grid()
        places = network.tensor(np.array([position.place for position in self._positions]))
        wanted = network.tensor(network.options.constraints.table(position.wanted for position in self._positions))
        read, used = network.read_back(self._encoded, grid, network.tensor(self._chosen), places)
        self._states, self._used = network.decoder(read[:, None], self._states[None])[1][0], self._used | used
        return network.predict(self._encoded, grid, self._states, wanted, self._used)

    def _grid(self) -> Grid:
        """Finished questions leave the grid once they are a third of it."""
        counts = np.bincount(self.owners, minlength=len(self._questions))[self._in_grid]
        if 3 * len(busy := np.flatnonzero(counts)) <= 2 * len(counts):
            self._encoded = self._encoded.select(self._network.tensor(busy))
            self._in_grid, counts = self._in_grid[busy], counts[busy]
        return Grid.of(self._network.tensor(counts))

    def extend(self, rows: Numbers, choices: Numbers, scores: NDArray[np.float64]) -> Numbers:
        """Replace the prefixes by these continuations. Returns the numbers of those that are rows now."""
        options, owners = self._network.options, self.owners[rows]
        self._steps_left -= 1
        kept, positions, outputs = [], [], []
        for number, (row, owner, choice) in enumerate(np.stack([rows, owners, choices], 1).tolist()):
            if choice == DEAD_END:
                continue
            token = options.token(self._questions[owner], choice)
            position, output = options.constraints.after(self._positions[row], token), self._outputs[row] + token
            assert position is not None, "what the grammar forbids has no probability"
            if not position.open_nodes:
                self.finished[owner].append(Written(output, float(scores[number])))
            elif self._steps_left:
                kept.append(number)
                positions.append(position)
                outputs.append(output + " ")
        alive = np.array(kept, np.intp)
        parents = self._network.tensor(rows[alive])
        self._states, self._used = self._states[parents], self._used[parents]
        self.owners, self.scores, self._chosen = owners[alive], scores[alive], choices[alive]
        self._positions, self._outputs = positions, outputs
        return alive

    def best_first(self) -> list[list[Written]]:
        return [sorted(found, key=lambda written: (-written.score, written.output)) for found in self.finished]


def beam_search(
    network: Network, questions: Sequence[Question], k: int, width: int, margin: float = math.inf
) -> list[list[Written]]:
    """Up to `k` parses of each question, best first. No prefix stays that is more than `margin` behind the best."""
    found: list[list[Written]] = [[] for _ in questions]
    for numbers in _groups([question.length for question in questions], width):
        lists = _beam(network, [questions[number] for number in numbers], k, width, margin)
        for number, listed in zip(numbers, lists, strict=True):
            found[number] = listed[:k]
    return found


@torch.inference_mode()
def _beam(network: Network, questions: Sequence[Question], k: int, width: int, margin: float) -> list[list[Written]]:
    prefixes = _Prefixes(network, questions)
    floors = np.full(len(questions), _IMPOSSIBLE)
    while len(prefixes.owners):
        predicted = prefixes.predict().cpu().numpy()
        rows, choices = _contenders(prefixes, predicted, floors, width, margin)
        scores, owners = prefixes.scores[rows] + predicted[rows, choices], prefixes.owners[rows]
        order = np.lexsort((-scores, owners))
        order = order[np.arange(len(order)) - np.searchsorted(owners[order], owners[order]) < width]
        alive = prefixes.extend(rows[order], choices[order], scores[order])
        # A prefix only loses probability, so it is of no use once k finished parses are ahead of it.
        for owner in set(np.delete(owners[order], alive).tolist()):
            if ends := sorted((written.score for written in prefixes.finished[owner]), reverse=True):
                floors[owner] = max(_IMPOSSIBLE, ends[0] - margin, *ends[k - 1 : k])
    return prefixes.best_first()


def _contenders(
    prefixes: _Prefixes, predicted: NDArray[np.float64], floors: NDArray[np.float64], width: int, margin: float
) -> tuple[Numbers, Numbers]:
    """The rows and choices that might enter the beam, so that only they are sorted."""
    owners, firsts, of_row = np.unique(prefixes.owners, return_index=True, return_inverse=True)
    needed = np.maximum(floors[owners], np.maximum.reduceat(prefixes.scores + predicted.max(1), firsts) - margin)
    if margin == math.inf and width < predicted.shape[1]:  # The best prefix may fill the beam alone.
        last = np.partition(predicted[firsts], -width)[:, -width]
        needed = np.maximum(needed, prefixes.scores[firsts] + last - _ROUNDING)
    least = (needed[of_row] - prefixes.scores).astype(predicted.dtype)
    return np.divmod(np.flatnonzero(predicted >= least[:, None]), predicted.shape[1])


def sample(
    network: Network, questions: Sequence[Question], count: int, random: np.random.Generator
) -> list[list[Written]]:
    """The distinct parses among `count` draws for each question. A draw that does not end in time is dropped."""
    found: list[list[Written]] = [[] for _ in questions]
    for numbers in _groups([question.length for question in questions], count):
        for number, listed in zip(numbers, _draw(network, [questions[n] for n in numbers], count, random), strict=True):
            found[number] = listed
    return found


@torch.inference_mode()
def _draw(
    network: Network, questions: Sequence[Question], count: int, random: np.random.Generator
) -> list[list[Written]]:
    """Draws that agree so far share a row, so a confident model samples almost as fast as it decodes greedily."""
    prefixes = _Prefixes(network, questions)
    draws = np.repeat(np.arange(len(questions)), count)
    while len(draws):
        predicted = prefixes.predict().cpu().numpy()
        totals = np.exp(predicted).ravel().cumsum(dtype=np.float64)
        ends = np.r_[0, totals[predicted.shape[1] - 1 :: predicted.shape[1]]]
        points = ends[draws] + random.random(len(draws)) * np.diff(ends)[draws]
        picked, of_draw = np.unique(np.searchsorted(totals, points, "right"), return_inverse=True)
        rows, choices = np.divmod(picked, predicted.shape[1])
        alive = prefixes.extend(rows, choices, prefixes.scores[rows] + predicted[rows, choices])
        draws = np.searchsorted(alive, of_draw[np.isin(of_draw, alive)])
    return prefixes.best_first()


@torch.inference_mode()
def score_paths(network: Network, questions: Sequence[Question], paths: Sequence[Path | None]) -> NDArray[np.float64]:
    """The log probability of each question's path; minus infinity where it has none."""
    scores = np.full(len(paths), -np.inf)
    lengths = [max(q.length, len(path.choices)) if path else 0 for q, path in zip(questions, paths, strict=True)]
    for numbers in _groups(lengths, _ROWS_OF_A_STEP):
        encoded = network.encode([questions[number] for number in numbers])
        tokens = network.score(encoded, [path for number in numbers if (path := paths[number])])
        scores[numbers] = tokens.sum(1).cpu().numpy()
    return scores


def _groups(lengths: Sequence[int], rows_each: int) -> Iterator[list[int]]:
    """Items of like length, as many as fit at once. Those of no length are left out."""
    group: list[int] = []
    for number in sorted(filter(lengths.__getitem__, range(len(lengths))), key=lengths.__getitem__):
        if group and (len(group) + 1) * rows_each * lengths[number] > _WORDS_AT_ONCE:
            yield group
            group = []
        group.append(number)
    if group:
        yield group
