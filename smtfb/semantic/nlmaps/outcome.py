"""All that a parse found, and its text in the format of the NLmaps corpora."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_ADDRESS = re.compile(r"(?:https?://|www\.|[^\s;@]+@)[^\s;]+")
_BARE_COMMA = re.compile(",(?! )")
_BREAKS = str.maketrans(dict.fromkeys("\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029", " "))


class Entry(NamedTuple):
    text: str
    numbers: Sequence[int] | NDArray[np.int64]
    """The objects that it speaks of."""


class Finding(NamedTuple):
    """The answer to one request."""

    request: str
    entries: list[Entry]


class Outcome(NamedTuple):
    branches: list[list[Finding]]
    """One for each way to choose the sides of the parse's `and`s."""
    centers: Sequence[int] = ()
    """The objects that were searched around."""

    @property
    def text(self) -> str:
        """A branch that found nothing keeps its place; a part of a branch does not."""
        return _tidied(" and ".join(map(_branch_text, self.branches)))


def _branch_text(findings: list[Finding]) -> str:
    parts = (", ".join([entry.text for entry in finding.entries]) for finding in findings)
    return " and ".join(filter(None, parts))


def _tidied(text: str) -> str:
    return _BARE_COMMA.sub(", ", text.replace(";", ", ")).replace("_", " ").translate(_BREAKS)


def shown(value: str) -> str:
    """A tag's value as an item shows it. Web and e-mail addresses stay as they are, since tidying breaks links."""
    return value if _ADDRESS.fullmatch(value) else _tidied(value)


def distinct_entries(entries: Iterable[Entry]) -> list[Entry]:
    """One entry for each distinct value, with all its objects. Lists within a value are split first."""
    found: dict[str, tuple[str, list[int]]] = {}
    for entry in entries:
        for piece in filter(None, map(str.strip, entry.text.split(","))):
            found.setdefault(piece.replace("_", " "), (piece, []))[1].extend(entry.numbers)
    return [Entry(*pair) for pair in found.values()]
