"""The forests of a log's sources, pruned and kept on disk, so that new weights need no new search.

A file is named by all that it depends on. So an interrupted run goes on where it stopped, and runs that share a folder
share their forests.
"""

import shutil
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from smtfb._ext.forest import Forest
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.decoding.stored_forests import StoredForests, write_forests
from smtfb.errors import ResumableError
from smtfb.learning.logs.sampling import pruned_forest
from smtfb.parallel import ordered_map
from smtfb.storage.outputs import digest
from smtfb.training.chart_model import ChartModel
from smtfb.training.model import RefusedError

SHARD = 500
"""Sources in a file."""
_BYTES_AN_EDGE = 100
"""With sparse features, and an edge's share of the logged outputs and the candidates."""


class ForestStore:
    def __init__(self, folder: Path, edges: int, jobs: int | None = None) -> None:
        self.folder, self.edges, self._jobs = folder, edges, jobs
        folder.mkdir(parents=True, exist_ok=True)

    def path(self, model: ChartModel[Any], weights: Weights, sources: Sequence[str]) -> Path:
        options = model.options
        setup = (
            version("smtfb"),
            model.manifest.digest,
            model.sparse,
            options.pop_limit,
            options.raw,
            options.max_length,
        )
        weighted = sorted((name, weight) for name, weight in weights.items() if weight)
        return self.folder / f"{digest([repr((setup, self.edges, weighted)), *map(repr, sources)])[:32]}.forests"

    def check_room(self, sources: int) -> None:
        """For so many more."""
        needed, free = sources * self.edges * _BYTES_AN_EDGE, shutil.disk_usage(self.folder).free
        if needed > free:
            raise ResumableError(
                f"the forests of {sources:,} sources need about {needed / 1e9:.1f} GB, and {self.folder} has "
                f"{free / 1e9:.1f} GB free; make room, give --work-dir on another disk, or lower --forest-edges"
            )

    def forests(self, model: ChartModel[Any], weights: Weights, sources: Sequence[str]) -> StoredForests:
        """One for each source; an empty one where the model refuses it."""

        def decode(source: str) -> Forest:
            return pruned_forest(model, model.prepare(source), weights, self.edges)

        return self.filled(self.path(model, weights, sources), model, decode, sources)

    def filled(
        self, path: Path, model: ChartModel[Any], make: Callable[[Any], Forest], items: Iterable[Any]
    ) -> StoredForests:
        """The file, which is written unless it is there."""
        vocabulary = model.decoder.vocabulary

        def made(item: Any) -> Forest:
            try:
                return make(item)
            except (RefusedError, OverflowError):
                return empty_forest(vocabulary)

        if not path.exists():
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    write_forests(ordered_map(made, items, self._jobs), vocabulary, path)
        return StoredForests(path, vocabulary)


def empty_forest(vocabulary: Vocabulary) -> Forest:
    return Forest(Vocabulary(vocabulary), 0)
