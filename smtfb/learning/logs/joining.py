"""Adds ratings to the entries of a log, by id. The ratings are held in memory, and the log streams."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from smtfb.errors import InputError, excerpt
from smtfb.learning.logs.entries import Entry, RewardRange, label_of, reward_of, token_rewards_of
from smtfb.learning.logs.reading import Log
from smtfb.learning.logs.records import Records
from smtfb.progress import log

REPEATS = ("mean", "last", "each")


class Rating(NamedTuple):
    line: int
    reward: float
    token_rewards: Sequence[float] | None


class Joined(NamedTuple):
    rated: int
    """Entries that got a rating."""
    unrated: int
    """Entries that still have none. They are kept for a later join."""
    repeated: int
    """Ids with more than one rating."""
    unknown: int
    """Ratings whose id is not in the log."""
    blank: int


class Join:
    """Iterate it for the fields of the joined log, then ask for its `report`."""

    def __init__(self, entries: Log, ratings: Records, reward_range: RewardRange | None, repeats: str) -> None:
        if repeats not in REPEATS:
            raise InputError(f"--repeats takes {', '.join(REPEATS)}, not {excerpt(str(repeats))}")
        self._entries, self._name, self._repeats = entries, ratings.name, repeats
        self._ratings: dict[str, list[Rating]] = {}
        self._matched: dict[str, tuple[int, int]] = {}
        self._blank = self._unrated = 0
        for line, fields in ratings:
            try:
                self._take(line, fields, reward_range)
            except ValueError as error:
                raise InputError.at(ratings.name, line, str(error)) from None
        if ratings.cut_off:
            log.warning("%s", ratings.cut_off)
        if not self._ratings:
            raise InputError(f"{ratings.name} holds no rating; name their column with --columns reward=COLUMN")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for entry in self._entries.all_entries():
            identifier = _id_of(entry.fields)
            if identifier not in self._ratings:
                self._unrated += entry.reward is None
                yield _fields(entry, entry.reward, entry.token_rewards)
            elif self._is_first(identifier, entry):
                for rating in self._settled(self._ratings[identifier]):
                    yield _fields(entry, rating.reward, rating.token_rewards or entry.token_rewards)
        if not self._matched:
            problem = f"no id of {self._name}, such as {excerpt(next(iter(self._ratings)))}, is in {self._entries.name}"
            raise InputError(f"{problem}; check that they belong together, or name the column with --columns id=COLUMN")

    def report(self) -> Joined:
        unknown = {key: ratings for key, ratings in self._ratings.items() if key not in self._matched}
        repeated = sum(len(self._ratings[key]) > 1 for key in self._matched)
        joined = Joined(len(self._matched), self._unrated, repeated, sum(map(len, unknown.values())), self._blank)
        log.info("entries rated: %s; still unrated: %s", f"{joined.rated:,}", f"{joined.unrated:,}")
        if repeated:
            log.info("%s: ids with several ratings: %s (--repeats %s)", self._name, f"{repeated:,}", self._repeats)
        if self._blank:
            log.warning("%s: blank ratings skipped: %s", self._name, f"{self._blank:,}")
        if unknown:
            key, (rating, *_) = next(iter(unknown.items()))
            first = f"the first is {excerpt(key)} on line {rating.line}"
            log.warning("%s: ratings whose id is not in the log: %s; %s", self._name, f"{joined.unknown:,}", first)
        return joined

    def _take(self, line: int, fields: Mapping[str, Any], reward_range: RewardRange | None) -> None:
        if (reward := reward_of(fields.get("reward"), reward_range)) is None:
            self._blank += 1
        elif (identifier := _id_of(fields)) is None:
            raise ValueError("the rating has no id; add it, or name the key that holds it with --columns id=KEY")
        else:
            rating = Rating(line, reward, token_rewards_of(fields.get("token_rewards")))
            self._ratings.setdefault(identifier, []).append(rating)

    def _is_first(self, identifier: str, entry: Entry) -> bool:
        """A request that was sent twice, or joined with `each`, has copies. They are one entry."""
        shown = hash((entry.source, entry.output))
        line, first = self._matched.setdefault(identifier, (entry.line, shown))
        if first != shown:
            problem = f"the id {excerpt(identifier)} is also that of another output, on line {line}"
            raise InputError.at(self._entries.name, entry.line, f"{problem}; a rating needs an id of its own")
        return line == entry.line

    def _settled(self, ratings: list[Rating]) -> list[Rating]:
        if self._repeats == "each" or len(ratings) == 1:
            return ratings
        if self._repeats == "last":
            return ratings[-1:]
        marked = [rating.token_rewards for rating in ratings if rating.token_rewards]
        if len(set(map(len, marked))) > 1:
            raise InputError.at(self._name, ratings[-1].line, "this id's token_rewards differ in length; mend them")
        tokens = list(map(fmean, zip(*marked, strict=True)))
        return [Rating(ratings[0].line, fmean(rating.reward for rating in ratings), tokens)]


def _id_of(fields: Mapping[str, Any]) -> str | None:
    """pandas writes the number 7 as 7.0 if its column has a gap."""
    label = label_of(fields.get("id"))
    return label[:-2] if label and label.endswith(".0") and label[:-2].isdigit() else label


def _fields(entry: Entry, reward: float | None, token_rewards: Sequence[float] | None) -> dict[str, Any]:
    """With numbers where a table had text."""
    numbers = {"reward": reward, "propensity": entry.propensity, "token_rewards": token_rewards}
    merged = {**entry.fields, **numbers}
    return {name: value for name, value in merged.items() if value is not None or name not in numbers}
