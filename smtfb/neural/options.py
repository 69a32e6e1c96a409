"""What the decoder chooses among at each step: the tokens of the vocabulary, and after them a question's copies."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smtfb.neural.constraints import Constraints
from smtfb.neural.reading import Reading
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.fragments import Kind

DEAD_END, _NAME, _NUMBER, _WORD = range(4)
"""Rows before the tokens. The first is chosen where nothing else fits, and also starts a parse. The others stand in
for copies that the vocabulary lacks."""
RESERVED = 4
_STAND_INS: dict[int, int] = {Kind.NAME: _NAME, Kind.WORD: _WORD}


class Question(NamedTuple):
    reading: Reading
    spans: NDArray[np.int64]
    """Each offer's first word, and the one after its last."""
    rows: NDArray[np.int64]
    """For each offer, the row that scores it and that the decoder reads back."""
    replaced: NDArray[np.int64]
    """The row of the same token, which gives way to the offer; else `DEAD_END`."""
    types: NDArray[np.uint8]
    """Offers by types."""

    @property
    def length(self) -> int:
        return len(self.reading.words.sizes)


class Path(NamedTuple):
    """The steps that write one parse."""

    choices: NDArray[np.int64]
    places: NDArray[np.int64]
    wanted: NDArray[np.uint8]
    """Steps by types."""


class Options:
    def __init__(self, language: Language, tokens: Sequence[str]) -> None:
        self.tokens, self.constraints = tokens, Constraints(language)
        self.strings = frozenset(token.rpartition("@")[0] for token in tokens)
        self.size = RESERVED + len(tokens)
        self._rows = {token: row for row, token in enumerate(tokens, RESERVED)}
        none = bytes(len(language.types))
        self.types = self.constraints.table([*[none] * RESERVED, *map(self.constraints.types_of, tokens)])

    def question(self, reading: Reading, hidden: Collection[str] = ()) -> Question:
        """The offers in `hidden` are treated as if the vocabulary lacked them, which is how copying is learnt."""
        replaced = [self._rows.get(offer.token, DEAD_END) for offer in reading.offers]
        rows = [
            row if row and offer.token not in hidden else _STAND_INS.get(offer.kinds, _NUMBER)
            for row, offer in zip(replaced, reading.offers, strict=True)
        ]
        types = self.constraints.table(self.constraints.types_of(offer.token) for offer in reading.offers)
        spans = np.array([(offer.start, offer.end) for offer in reading.offers], np.int64).reshape(-1, 2)
        return Question(reading, spans, np.array(rows, np.int64), np.array(replaced, np.int64), types)

    def token(self, question: Question, choice: int) -> str:
        if choice < self.size:
            return self.tokens[choice - RESERVED]
        return question.reading.offers[choice - self.size].token

    def path(self, question: Question, output: str) -> Path | None:
        """None if the output is no valid parse, or has a token that is neither in the vocabulary nor on offer."""
        offered = {offer.token: choice for choice, offer in enumerate(question.reading.offers, self.size)}
        choices, positions = [], [self.constraints.start]
        for token in output.split(" "):
            choice, position = offered.get(token) or self._rows.get(token), self.constraints.after(positions[-1], token)
            if choice is None or position is None:
                return None
            choices.append(choice)
            positions.append(position)
        if positions.pop().open_nodes or not question.length:
            return None
        wanted = self.constraints.table(position.wanted for position in positions)
        return Path(np.array(choices), np.array([position.place for position in positions]), wanted)
