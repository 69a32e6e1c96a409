"""A log that has been validated once: its numbers as arrays, and its texts in a file, to be read in any order."""

import hashlib
import json
import mmap
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from smtfb.errors import excerpt
from smtfb.learning.logs.entries import Entry
from smtfb.training.model import Model

Numbers: TypeAlias = NDArray[np.int64]

_FORM_SAMPLE = 512


class System(NamedTuple):
    """One system's part of a log."""

    name: str | None
    entries: int
    mean_reward: float
    reachable: float

    def __str__(self) -> str:
        name = "the log" if self.name is None else f"system {excerpt(self.name)}"
        return (
            f"{name}: {self.entries:,} entries with a mean reward of {self.mean_reward:.4f}; "
            f"the model can produce {self.reachable:.1%} of the outputs"
        )


class Logbook:
    """Entries are numbered in the log's order, and distinct sources in order of first sight. Threads may share one."""

    def __init__(self, entries: Iterable[Entry], name: str, spool: IO[bytes]) -> None:
        """`spool` is an empty file, which may be closed afterwards."""
        self.name = name
        starts, keys, systems = array("q", [0]), array("q"), array("q")
        rewards, propensities = array("d"), array("d")
        names: dict[str | None, int] = {}
        content = hashlib.sha256()
        for entry in entries:
            stored = [entry.source, entry.output, entry.reward, entry.propensity, entry.token_rewards, entry.system]
            content.update(json.dumps([*stored, entry.fields.get("statements")]).encode())
            starts.append(
                starts[-1] + spool.write(json.dumps([entry.line, *stored, dict(entry.fields)], default=str).encode())
            )
            keys.append(_key(" ".join(entry.source.split())))
            systems.append(names.setdefault(entry.system, len(names)))
            rewards.append(entry.reward or 0)
            propensities.append(entry.propensity or np.nan)
        spool.flush()
        self._bytes, self._starts = mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ), starts
        self.digest = content.hexdigest()
        self.rewards, self.systems, self.system_names = np.array(rewards), np.array(systems), list(names)
        self.log_propensities = None if np.isnan(propensities).any() else np.log(propensities)
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        self.sources: Numbers = np.argsort(np.argsort(firsts))[kinds]
        """Each entry's source."""
        self._by_source = np.argsort(self.sources, kind="stable")
        self._source_starts = np.append(0, np.cumsum(np.bincount(self.sources)))

    def __len__(self) -> int:
        return len(self.rewards)

    def __getitem__(self, number: int) -> Entry:
        line, source, output, reward, propensity, token_rewards, system, fields = json.loads(
            self._bytes[self._starts[number] : self._starts[number + 1]]
        )
        return Entry(line, source, output, reward, propensity, token_rewards, system, fields)

    def __iter__(self) -> Iterator[Entry]:
        return map(self.__getitem__, range(len(self)))

    @property
    def source_count(self) -> int:
        return len(self._source_starts) - 1

    def entries_of(self, source: int) -> Numbers:
        return self._by_source[self._source_starts[source] : self._source_starts[source + 1]]

    def source(self, source: int) -> str:
        return self[self._by_source[self._source_starts[source]]].source

    def source_texts(self, sources: Numbers) -> list[str]:
        return list(map(self.source, sources.tolist()))

    def output_texts(self, entries: Numbers) -> list[str]:
        return [self[entry].output for entry in entries.tolist()]

    def check_form(self, model: Model[Any]) -> None:
        """Refuse a log whose texts are plainly not in the model's form."""
        sample = {entry.line: entry for entry in islice(self, _FORM_SAMPLE)}
        entries = [sample.get(line) for line in range(1, max(sample) + 1)]  # So that a message names the right line.
        model.check_sources([entry.source if entry else "" for entry in entries], f"the sources of {self.name}")
        model.check_outputs([entry.output if entry else "" for entry in entries], f"the outputs of {self.name}")

    def by_system(self, reachable: NDArray[np.bool_]) -> list[System]:
        """`reachable` says of each entry whether the model can produce its output."""
        counts = np.bincount(self.systems)
        means = (np.bincount(self.systems, values) / counts for values in (self.rewards, reachable))
        return list(map(System, self.system_names, counts.tolist(), *(values.tolist() for values in means)))

    def folds(self, count: int, seed: int) -> Numbers:
        """A fold for each source."""
        return np.random.default_rng([seed, count]).permutation(self.source_count) % count

    def split(self, share: float, seed: int) -> tuple[Numbers, Numbers]:
        """The entries to learn from, and those of a share of the sources, to hold out."""
        places = np.random.default_rng(seed).permutation(self.source_count)
        held = places[self.sources] < round(share * self.source_count)
        return np.flatnonzero(~held), np.flatnonzero(held)


def _key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
