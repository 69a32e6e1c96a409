"""A log: entries that are checked as they stream by."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from smtfb.errors import InputError
from smtfb.learning.logs.entries import Entry, RewardRange, checked_range, entry_of
from smtfb.learning.logs.records import Records, RecordSource
from smtfb.progress import log


@dataclass
class Counts:
    rated: int = 0
    unrated: int = 0
    without_source: int = 0


class Log:
    """JSON Lines, CSV or TSV, plain or compressed, or dictionaries. Iterating yields the rated entries, in order.

    `columns` leads from an entry's fields to the file's names for them. The first whole pass sets `counts` and reports
    what it left out. Later passes stop where it did, so a log that a live system appends to stays the same log.
    """

    def __init__(
        self,
        path: RecordSource,
        *,
        columns: Mapping[str, str] | None = None,
        reward_range: RewardRange | None = None,
        encoding: str = "utf-8",
    ) -> None:
        self._records = Records(path, ("source", "output"), columns=columns, encoding=encoding)
        self._reward_range = checked_range(reward_range)
        self._last_line: int | None = None
        self.name = self._records.name
        self.path = self._records.file.path if self._records.file else None
        self.counts: Counts | None = None

    def __iter__(self) -> Iterator[Entry]:
        counts, first = Counts(), None
        for entry in self.all_entries():
            if entry.reward is None:
                counts.unrated += 1
            elif not entry.source or entry.source.isspace():
                counts.without_source += 1
            else:
                first = first or entry
                if (entry.propensity is None) != (first.propensity is None):
                    raise self._mixed(first, entry)
                counts.rated += 1
                yield entry
        if not counts.rated:
            raise self._empty(counts)
        if self.counts is None:
            self.counts = counts
            self._report(counts)

    def all_entries(self) -> Iterator[Entry]:
        """Rated or not."""
        line = 0
        for line, fields in self._records:
            if self._last_line is not None and line > self._last_line:
                return
            try:
                entry = entry_of(line, fields, self._reward_range)
            except ValueError as error:
                raise InputError.at(self.name, line, str(error)) from None
            yield entry
        if self._last_line is None:
            self._last_line = line
            if self._records.cut_off:
                log.warning("%s", self._records.cut_off)

    def _report(self, counts: Counts) -> None:
        kinds = (counts.unrated, "without a rating"), (counts.without_source, "without a source")
        if skipped := " and ".join(f"{count:,} {kind}" for count, kind in kinds if count):
            log.warning("%s: %s rated entries; skipped %s", self.name, f"{counts.rated:,}", skipped)

    def _mixed(self, first: Entry, entry: Entry) -> InputError:
        has, lacks = (first, entry) if entry.propensity is None else (entry, first)
        problem = f"line {has.line} has a propensity and line {lacks.line} has none"
        return InputError.at(self.name, entry.line, f"{problem}; keep sampled and best outputs in separate logs")

    def _empty(self, counts: Counts) -> InputError:
        if not counts.unrated:
            return InputError(f"{self.name} has no entries with a source")
        remedy = "add ratings with `smtfb log join`, or name their column with --columns reward=COLUMN"
        return InputError(f"{self.name}: none of its {counts.unrated:,} entries has a reward; {remedy}")


LogOrSource: TypeAlias = Log | RecordSource


def as_log(
    source: LogOrSource, *, columns: Mapping[str, str] | None = None, reward_range: RewardRange | None = None
) -> Log:
    """What the API takes as a log: a path, a `TextFile`, dictionaries, or a `Log`."""
    if not isinstance(source, Log):
        return Log(source, columns=columns, reward_range=reward_range)
    if columns or reward_range:
        raise InputError("give columns and reward_range to the Log itself")
    return source
