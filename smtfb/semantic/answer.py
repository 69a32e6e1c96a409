"""An answer as people are shown it: its text, its items, their places on a map, or the reason that there is none."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

ProblemKind: TypeAlias = Literal["invalid", "unknown_place", "needs_location", "too_large", "damaged"]

LONGEST_PARSE = 10_000


class QueryError(Exception):
    """Why a parse has no answer, in a sentence for the user."""

    def __init__(self, kind: ProblemKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def check_length(parse: str) -> None:
    if len(parse) > LONGEST_PARSE:
        raise QueryError("too_large", f"The parse has more than {LONGEST_PARSE:,} characters.")


class Item(NamedTuple):
    text: str
    features: list[int]
    """Indexes into the features of `Answer.geojson`."""


class Part(NamedTuple):
    request: str
    """What was asked for, such as `count` or `findkey`."""
    items: list[Item]


def feature_collection(features: Iterable[dict[str, Any]] = ()) -> dict[str, Any]:
    return {"type": "FeatureCollection", "features": list(features)}


@dataclass(frozen=True)
class Answer:
    """A whole answer, or one page of it."""

    text: str = ""
    """As `Database.execute` prints it. Empty if there is a problem."""
    parts: list[Part] = field(default_factory=list)
    geojson: dict[str, Any] = field(default_factory=feature_collection)
    total: int = 0
    """How many objects of a map all pages hold, not counting those that the search went around."""
    offset: int = 0
    areas: list[str] = field(default_factory=list)
    """The ids of the areas that were searched."""
    notes: list[str] = field(default_factory=list)
    problem: str | None = None
    problem_kind: ProblemKind | None = None

    @classmethod
    def failed(cls, error: QueryError) -> "Answer":
        return cls(problem=str(error), problem_kind=error.kind)

    @property
    def remark(self) -> str | None:
        """What to tell someone who sees only the text."""
        if self.problem:
            return self.problem
        is_empty = not any(self.text.split(" and "))  # The sides of an `and` keep their places even if they are empty.
        return " ".join(["Nothing was found.", *self.notes] if is_empty else self.notes) or None

    def as_object(self) -> dict[str, Any]:
        """For JSON."""
        parts = [{"request": part.request, "items": [item._asdict() for item in part.items]} for part in self.parts]
        return {**vars(self), "parts": parts}
