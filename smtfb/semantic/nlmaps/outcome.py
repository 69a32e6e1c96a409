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
    request: str
    entries: list[Entry]


class Outcome(NamedTuple):
    branches: list[list[Finding]]
    centers: Sequence[int] = ()

    @property
    def text(self) -> str:
        """A branch that found nothing keeps its place; a part of a branch does not."""
        parts = ((", ".join([entry.text for entry in f.entries]) for f in findings) for findings in self.branches)
        return tidied(" and ".join(" and ".join(filter(None, texts)) for texts in parts))


def tidied(text: str) -> str:
    return _BARE_COMMA.sub(", ", text.replace(";", ", ")).replace("_", " ").translate(_BREAKS)


def shown(value: str) -> str:
    """A web or e-mail address stays whole until it is printed in the corpora's format, which would break a link."""
    return value if _ADDRESS.fullmatch(value) else tidied(value)


def distinct_entries(entries: Iterable[Entry]) -> list[Entry]:
    """Lists within a value are split first."""
    found: dict[str, tuple[str, list[int]]] = {}
    for entry in entries:
        for piece in filter(None, map(str.strip, entry.text.split(","))):
            found.setdefault(piece.replace("_", " "), (piece, []))[1].extend(entry.numbers)
    return [Entry(*pair) for pair in found.values()]
