"""The forests of a log's sources, pruned and kept on disk, so that new weights need no new search.

A file is named by all that it depends on, and is written by the first process that needs it and does not have it. So
an interrupted run goes on where it stopped, runs that share a folder share their forests, and any worker can take over
from one that is lost.
"""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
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
from smtfb.parallel import AtHome, Resident, Workers
from smtfb.storage.outputs import digest
from smtfb.training.chart_model import ChartModel
from smtfb.training.model import RefusedError

SHARD = 500
"""Sources in a file."""
_BYTES_AN_EDGE = 100
"""With sparse features, and an edge's share of the logged outputs and the candidates."""


@dataclass(frozen=True)
class Sources:
    """Those of one file, and the model that decodes them. Their texts travel only when a worker has to decode."""

    model: ChartModel[Any]
    read: Callable[[], Sequence[str]]
    count: int
    name: str
    """Of the texts and the model. It starts the name of every file that is made from them, and is their home."""

    @classmethod
    def of(cls, model: ChartModel[Any], read: Callable[[], Sequence[str]]) -> "Sources":
        texts = read()
        setup = model.manifest.digest, model.sparse, *model.custom_functions, *model.options.search.values()
        return cls(model, AtHome(read), len(texts), digest(map(repr, (setup, *texts)))[:32])


@dataclass(frozen=True)
class ForestFile:
    path: Path
    sources: Sources
    make: Callable[[], Iterable[Forest]]

    def home(self) -> str:
        return self.sources.name

    def open(self) -> StoredForests:
        vocabulary = self.sources.model.decoder.vocabulary
        ensure(self.path, lambda: write_forests(self.make(), vocabulary, self.path))
        return StoredForests(self.path, vocabulary)


@dataclass(frozen=True)
class ForestStore(Resident):
    """The forests that one set of weights gives."""

    folder: Path
    edges: int
    weights: Weights
    workers: Workers

    def under(self, weights: Weights, folder: Path) -> "ForestStore":
        return replace(self, weights=weights, folder=folder)

    def file(self, sources: Sources) -> ForestFile:
        """A forest for each source; an empty one where the model refuses it."""
        return ForestFile(self.folder / f"{sources.name}-{self._key}.forests", sources, partial(self._decode, sources))

    def missing(self, files: Iterable[ForestFile]) -> list[ForestFile]:
        """Those that no worker has. Each of the others becomes the home of one worker that has it."""
        holders: defaultdict[str, list[str]] = defaultdict(list)
        for worker, names in self.workers.on_each(partial(_forests_in, self.folder)).items():
            for name in names:
                holders[name].append(worker)
        missing = []
        for number, file in enumerate(files):
            if workers := holders[file.path.name]:
                self.workers.homes.setdefault(file.home(), workers[number % len(workers)])
            else:
                missing.append(file)
        return missing

    def check_room(self, sources: int) -> None:
        """For so many more."""
        needed = sources * self.edges * _BYTES_AN_EDGE
        if needed > (free := sum(self.workers.on_each(partial(_free_bytes, self.folder)).values())):
            raise ResumableError(
                f"the forests of {sources:,} sources need about {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB "
                "are free; make room, give --work-dir on another disk, or lower --forest-edges"
            )

    def each(self, model: ChartModel[Any], make: Callable[[Any], Forest], items: Iterable[Any]) -> Iterable[Forest]:
        """A forest for each item; an empty one where the model refuses it."""

        def made(item: Any) -> Forest:
            try:
                return make(item)
            except (RefusedError, OverflowError):
                return empty_forest(model)

        return self.workers.map(made, items)

    def _decode(self, sources: Sources) -> Iterable[Forest]:
        model = sources.model
        return self.each(
            model, lambda text: pruned_forest(model, model.prepare(text), self.weights, self.edges), sources.read()
        )

    @cached_property
    def _key(self) -> str:
        weighted = sorted((name, weight) for name, weight in self.weights.items() if weight)
        return digest([repr((version("smtfb"), self.edges, weighted))])[:16]


def ensure(path: Path, write: Callable[[], object]) -> None:
    """Call `write`, which must make `path` appear whole, unless it is there or another run is at it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{path.name}.lock")):
            if not path.exists():
                write()


def empty_forest(model: ChartModel[Any]) -> Forest:
    return Forest(Vocabulary(model.decoder.vocabulary), 0)


def _forests_in(folder: Path) -> list[str]:
    return [path.name for path in folder.glob("*.forests")]


def _free_bytes(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.disk_usage(folder).free
