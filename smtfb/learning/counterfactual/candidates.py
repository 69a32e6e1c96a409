"""The candidates of a shard of sources as flat arrays, so that a pass over a log is a few matrix products."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from smtfb._ext.derivations import Derivations
from smtfb.decoding.results import Scored
from smtfb.decoding.weights import is_sparse
from smtfb.learning.counterfactual.estimators import Values
from smtfb.storage.arrays import load_arrays, save_arrays
from smtfb.storage.outputs import replacing

UNREACHED = -1


class Columns:
    """The features whose weights move, the dense ones first."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(names), key=lambda name: (is_sparse(name), name))
        self.dense = sum(not is_sparse(name) for name in self.names)
        self.numbers = {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)


class Listed(NamedTuple):
    """One source's candidates."""

    source_words: int
    outputs: list[str]
    scores: list[float]
    values: NDArray[np.float32]
    columns: NDArray[np.int32]
    """Past the last column for a feature that does not move."""
    sizes: NDArray[np.int32]
    """Of each candidate's row."""
    logged: list[int]
    """For each of the source's entries, the first candidate with its output."""

    @classmethod
    def of(
        cls, lists: Sequence[Derivations], columns: Columns, source_words: int, logged: Sequence[str | None]
    ) -> "Listed":
        """`lists` holds at least one, which may be empty."""
        values, numbers, sizes = [], [], []
        for derivations in lists:
            row_values, row_columns, starts, names = derivations.feature_rows()
            known = np.array([columns.numbers.get(name, len(columns)) for name in names], np.int32)
            values.append(np.frombuffer(row_values).astype(np.float32))
            numbers.append(known[np.frombuffer(row_columns, np.int32)])
            sizes.append(np.diff(np.frombuffer(starts, np.int32)).astype(np.int32))
        outputs = [output for derivations in lists for output in derivations.outputs()]
        scores = [score for derivations in lists for score in derivations.scores]
        places = _first_places(outputs)
        found = [UNREACHED if output is None else places[output] for output in logged]
        rows = np.concatenate(values), np.concatenate(numbers), np.concatenate(sizes)
        return cls(source_words, outputs, scores, *rows, found)

    @classmethod
    def of_outputs(cls, found: Sequence[Scored], columns: Columns, source_words: int, logged: list[int]) -> "Listed":
        """For any kind of model, and slower."""
        rows = [output.features for output in found]
        values = np.array([value for row in rows for value in row.values()], np.float32)
        numbers = np.array([columns.numbers.get(name, len(columns)) for row in rows for name in row], np.int32)
        outputs, scores = [output.output for output in found], [output.score for output in found]
        return cls(source_words, outputs, scores, values, numbers, np.array(list(map(len, rows)), np.int32), logged)


@dataclass(frozen=True)
class Candidates:
    """A source's candidates are consecutive rows, best first. A source without any has one that is empty."""

    starts: NDArray[np.int64]
    source_words: NDArray[np.int32]
    words: NDArray[np.int32]
    scores: Values
    """Under the weights that listed them."""
    strings: NDArray[np.int32]
    """The first row with the same output."""
    dense: NDArray[np.float32]
    sparse_values: NDArray[np.float32]
    sparse_columns: NDArray[np.int32]
    sparse_starts: NDArray[np.int32]
    """Sparse rows are kept less their source's first row, which changes no probability and leaves a tenth of them."""
    logged: NDArray[np.int32]
    """For each entry, source by source, its output's row; or UNREACHED."""
    askers: NDArray[np.int32]
    """For each entry, its source."""

    @classmethod
    def of(cls, sources: Iterable[Listed], columns: Columns) -> "Candidates":
        sources = [
            s if s.outputs else s._replace(outputs=[""], scores=[0], sizes=np.zeros(1, np.int32)) for s in sources
        ]
        counts = [len(source.outputs) for source in sources]
        starts = np.append(0, np.cumsum(counts))
        values, numbers, sizes = (np.concatenate([s[field] for s in sources]) for field in (3, 4, 5))
        shape = starts[-1], len(columns) + 1
        rows = csr_array((values, numbers, np.append(0, np.cumsum(sizes)).astype(np.int32)), shape)
        sparse = rows[:, columns.dense : -1]
        sparse = sparse - sparse[np.repeat(starts[:-1], counts)]
        strings, logged = [], []
        for start, source in zip(starts.tolist(), sources, strict=False):
            places = _first_places(source.outputs)
            strings += [start + places[output] for output in source.outputs]
            logged += [place if place == UNREACHED else start + place for place in source.logged]
        return cls(
            starts,
            np.array([source.source_words for source in sources], np.int32),
            np.array([output.count(" ") + bool(output) for s in sources for output in s.outputs], np.int32),
            np.array([score for source in sources for score in source.scores]),
            np.array(strings, np.int32),
            rows[:, : columns.dense].toarray(),
            sparse.data,
            sparse.indices.astype(np.int32),
            sparse.indptr.astype(np.int32),
            np.array(logged, np.int32),
            np.repeat(np.arange(len(sources), dtype=np.int32), [len(source.logged) for source in sources]),
        )

    def save(self, folder: Path) -> None:
        with replacing(folder) as draft:
            save_arrays(draft, {field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, folder: Path) -> "Candidates":
        return cls(**load_arrays(folder))

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def undecoded(self) -> NDArray[np.bool_]:
        """For each source, whether it has no candidate."""
        return (self.counts == 1) & (self.words[self.starts[:-1]] == 0)  # type: ignore[no-any-return]

    def sparse(self, width: int) -> csr_array:
        return csr_array((self.sparse_values, self.sparse_columns, self.sparse_starts), (len(self.scores), width))

    def by_source(self, rows: NDArray[Any]) -> Values:
        """Each source's sum."""
        return np.add.reduceat(rows, self.starts[:-1], dtype=np.float64)

    def source_sums(self, coefficients: Values) -> csr_array:
        """The matrix that sums each source's rows, times their coefficients."""
        return csr_array((coefficients, np.arange(len(coefficients)), self.starts))

    def by_row(self, sources: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(sources, self.counts, axis=0)

    def of_logged(self, rows: Values, unreached: float) -> Values:
        """For each entry, its output's value."""
        return np.where(self.logged == UNREACHED, unreached, rows[self.logged])

    def rescored(self, change: Values) -> Values:
        """Under weights that differ by `change` from those that listed them."""
        dense = self.dense.shape[1]
        scores: Values = self.scores + np.einsum("ij,j->i", self.dense, change[:dense])
        return scores + self.sparse(len(change) - dense) @ change[dense:] if len(change) > dense else scores

    def log_softmax(self, scores: Values) -> Values:
        scores = scores - self.by_row(np.maximum.reduceat(scores, self.starts[:-1]))
        return scores - self.by_row(np.log(self.by_source(np.exp(scores))))  # type: ignore[no-any-return]

    def sum_features(self, coefficients: Values, width: int) -> Values:
        """The rows' sum. Each source's coefficients must sum to 0."""
        dense = np.einsum("i,ij->j", coefficients, self.dense)
        return np.append(dense, coefficients @ self.sparse(width - len(dense))) if width > len(dense) else dense


def _first_places(outputs: Sequence[str]) -> dict[str, int]:
    return dict(zip(reversed(outputs), range(len(outputs) - 1, -1, -1), strict=True))
