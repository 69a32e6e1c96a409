"""A GRU encoder-decoder with attention (Luong et al. 2015) that can also point at what it copies.

The decoder's state does not depend on what it attended to, so a given output is scored by one call of the GRU.
Shapes use B for questions, W for words, C for offers to copy, N for steps of any question and H for the hidden size.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from smtfb.neural.constraints import PLACES
from smtfb.neural.grid import Grid, pick
from smtfb.neural.options import DEAD_END, Options, Path, Question
from smtfb.neural.reading import OFFER_ROWS, WORD_ROWS, Bags
from smtfb.neural.recurrence import run_gru
from smtfb.neural.settings import HEADS, NeuralSettings

_LAST_RESORT, _FORBIDDEN = -1e4, 1e30
_POINTER_SCALE, _REUSE_SCALE = 8, 4
"""They set how fast the match with an offer, and the cost of copying a word twice, are learnt."""


class Encoded(NamedTuple):
    """All that the decoder needs of some questions."""

    start: Tensor  # B, H
    keys: Tensor  # B, heads, W, H / heads
    values: Tensor
    absent: Tensor  # B, 1, 1, W
    offers: Tensor  # B, C, H
    overlaps: Tensor  # B, C, C
    rows: Tensor  # B, C; this and the next two as in `Question`
    replaced: Tensor
    types: Tensor

    def select(self, questions: Tensor) -> "Encoded":
        return Encoded(*(part.index_select(0, questions) for part in self))


class Network(nn.Module):
    types: Tensor

    def __init__(self, options: Options, settings: NeuralSettings) -> None:
        super().__init__()
        hidden, embedding = settings.hidden_size, settings.embedding_size
        self.options, self.dropout = options, nn.Dropout(settings.dropout)
        self.register_buffer("types", torch.tensor(options.types.T, dtype=torch.float32), persistent=False)
        self.cues, self.offer_cues = (nn.Parameter(torch.zeros(rows, embedding)) for rows in (WORD_ROWS, OFFER_ROWS))
        self.rightward, self.leftward = (nn.GRU(embedding, hidden // 2, batch_first=True) for _ in range(2))
        self.word, self.bridge = nn.Linear(embedding, hidden), nn.Linear(hidden, hidden)
        self.key_value, self.offer = nn.Linear(hidden, 2 * hidden), nn.Linear(2 * hidden + embedding, hidden)
        self.tokens = nn.Parameter(0.3 * torch.randn(options.size, hidden))
        self.places = nn.Parameter(torch.zeros(PLACES, hidden))
        self.decoder = nn.GRU(hidden, hidden, batch_first=True)
        self.query, self.mix = nn.Linear(hidden, hidden), nn.Linear(2 * hidden, hidden)
        self.output, self.pointer = nn.Linear(hidden, options.size), nn.Linear(hidden, hidden + 1)

    def tensor(self, *arrays: NDArray[Any]) -> Tensor:
        """Joined, on the network's device. Flags and real numbers take its precision."""
        joined = np.concatenate(arrays)
        return torch.from_numpy(joined).to(
            self.cues.device, torch.int64 if joined.dtype.kind == "i" else self.cues.dtype
        )

    def encode(self, questions: Sequence[Question]) -> Encoded:
        lengths = self.tensor(np.array([question.length for question in questions]))
        grid, words = Grid.of(lengths), self._embed(self.cues, [question.reading.words for question in questions])
        if self.training:
            words = words * torch.bernoulli(1 - self.tensor(*(q.reading.word_dropout for q in questions)))[:, None]
        words = self._thinned(_normalised(words), grid)
        # Each question's cells in reverse order, which the second GRU reads from right to left.
        mirrored = grid._replace(cells=2 * grid.owners * grid.shape[1] + lengths[grid.owners] - 1 - grid.cells)
        passes = [run_gru(self.rightward, grid, words), run_gru(self.leftward, mirrored, words)]
        memory = self._thinned(_normalised(torch.cat(passes, -1) + self.word(words)), grid)
        keys, values = (_heads(grid.spread(half)) for half in self.key_value(memory).chunk(2, -1))
        memory, absent = grid.spread(memory), torch.arange(grid.shape[1], device=lengths.device) >= lengths[:, None]
        start = self.bridge(memory.sum(1) / lengths[:, None])
        return Encoded(start, keys, values, absent[:, None, None], *self._encode_offers(questions, memory))

    def _encode_offers(self, questions: Sequence[Question], memory: Tensor) -> list[Tensor]:
        """The last five fields of `Encoded`. An offer is seen through its cues and its first and last word."""
        grid = Grid.of(self.tensor(np.array([len(question.rows) for question in questions])))
        _, spans, rows, replaced, types = zip(*questions, strict=True)
        first, end = self.tensor(*spans).unbind(-1)
        cues = self._thinned(self._embed(self.offer_cues, [q.reading.offer_cues for q in questions]), grid)
        offers = self.offer(torch.cat([pick(memory, grid.owners, first), pick(memory, grid.owners, end - 1), cues], -1))
        before_end = grid.spread(first)[:, :, None] < grid.spread(end)[:, None]
        return [
            grid.spread(_normalised(offers)),
            before_end & before_end.mT,
            *(grid.spread(self.tensor(*part)) for part in (rows, replaced, types)),
        ]

    def _embed(self, table: Tensor, bags: Sequence[Bags]) -> Tensor:
        cues, weights, sizes = (self.tensor(*part) for part in zip(*bags, strict=True))
        kept = self.dropout(weights)
        return functional.embedding_bag(cues, table, sizes.cumsum(0) - sizes, mode="sum", per_sample_weights=kept)

    def _thinned(self, rows: Tensor, grid: Grid) -> Tensor:
        """Dropout with one mask a question (Gal and Ghahramani 2016), which also takes far fewer random numbers."""
        if not self.training:
            return rows
        mask: Tensor = self.dropout(rows.new_ones(grid.shape[0], rows.shape[1]))
        return rows * mask.index_select(0, grid.owners)

    def read_back(self, encoded: Encoded, grid: Grid, chosen: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """From the previous choices: the decoder's input (N, H), and which offers share a word with them (N, C)."""
        copied, offers = chosen >= self.options.size, (chosen - self.options.size).clamp(min=0)
        rows = torch.where(copied, pick(encoded.rows, grid.owners, offers), chosen)
        read = self.tokens.index_select(0, rows) + self.places.index_select(0, places)
        read = read + copied[:, None] * pick(encoded.offers, grid.owners, offers)
        return self._thinned(read, grid), copied[:, None] & pick(encoded.overlaps, grid.owners, offers)

    def predict(self, encoded: Encoded, grid: Grid, states: Tensor, wanted: Tensor, used: Tensor) -> Tensor:
        """N, options: log probabilities, normalised over what the grammar allows."""
        queries = _heads(grid.spread(self.query(states) * encoded.keys.shape[-1] ** -0.5))
        attention = (encoded.keys @ queries.mT).masked_fill(encoded.absent.mT, -torch.inf).softmax(-2).mT
        context = grid.collect((attention @ encoded.values).transpose(1, 2).flatten(2))
        mixed = self._thinned(_normalised(context + functional.gelu(self.mix(torch.cat([states, context], -1)))), grid)
        written, pointer = self.output(mixed), self.pointer(mixed)
        copied = grid.collect(grid.spread(pointer[:, :-1] / _POINTER_SCALE) @ encoded.offers.mT)
        copied = copied + _REUSE_SCALE * pointer[:, -1:] * used
        logits = torch.cat([written, copied + written.gather(1, encoded.rows[grid.owners])], -1)
        return logits.add_(self._penalties(encoded, grid, wanted)).log_softmax(-1)

    def _penalties(self, encoded: Encoded, grid: Grid, wanted: Tensor) -> Tensor:
        """N, options: 0 for one that has a wanted type and gives way to no offer, and far less for any other."""
        fits = torch.cat([wanted @ self.types, grid.collect(grid.spread(wanted) @ encoded.types.mT)], -1)
        penalties = fits.scatter_(1, encoded.replaced[grid.owners], 0).clamp_(max=1).sub_(1).mul_(_FORBIDDEN)
        penalties[:, DEAD_END] = _LAST_RESORT
        return penalties

    def score(self, encoded: Encoded, paths: Sequence[Path]) -> Tensor:
        """B, tokens: the log probability of each token of each question's path; 0 past its end."""
        grid = Grid.of(self.tensor(np.array([len(path.choices) for path in paths])))
        choices, places, wanted = (self.tensor(*part) for part in zip(*paths, strict=True))
        previous = choices.roll(1).masked_fill(grid.cells % grid.shape[1] == 0, DEAD_END)
        read, used = self.read_back(encoded, grid, previous, places)
        states = run_gru(self.decoder, grid, read, encoded.start)
        predicted = self.predict(encoded, grid, states, wanted, grid.collect(grid.spread(used).cumsum(1)) > 0)
        return grid.spread(predicted.gather(1, choices[:, None])[:, 0])


def _normalised(rows: Tensor) -> Tensor:
    """The large epsilon leaves short rows short, such as that of an unknown word."""
    return functional.layer_norm(rows, rows.shape[-1:], eps=1e-2)


def _heads(vectors: Tensor) -> Tensor:
    return vectors.view(*vectors.shape[:2], HEADS, -1).transpose(1, 2).contiguous()
