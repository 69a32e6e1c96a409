"""What every semantic parser has, whatever its backend."""

from dataclasses import replace
from functools import cached_property
from typing import Protocol, cast

from smtfb.decoding.results import Result, Scored
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.words import Reader, Words
from smtfb.training.model import Model

MAX_WIDTH = 2000
"""The most parses of one question."""


class AnyParse(Protocol):
    output: str
    score: float

    @property
    def confidence(self) -> float:
        """The probability that it is right."""

    @property
    def features(self) -> dict[str, float]: ...


class AnyParser(Model[Scored]):
    """Takes raw and tokenised questions alike. Its hypotheses are `AnyParse`s; its tokens are their linearisation."""

    language: Language

    def read_question(self, line: str) -> Words:
        """May raise RefusedError."""
        words = self._reader.question(line)
        self._check_length(len(words.words))
        return words

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.manifest.settings["question_language"])

    def parse(self, question: str) -> AnyParse | None:
        """The best parse. A question past `max_length` raises `InputError`."""
        return cast("AnyParse | None", next(iter(self.kbest(question, 1)), None))

    def parse_text(self, question: str) -> str:
        """Only the text of the best parse, for feedback, which asks very often. It is empty if there is none."""
        return self.decode(question).output

    def read_output(self, text: str) -> str:
        return " ".join(self.language.linearize(self.language.read(text)))

    def write_output(self, tokens: str) -> str:
        """The parse that valid tokens spell."""
        tree = self.language.delinearize(tokens.split(" "))
        assert tree is not None, "the search builds only valid parses"
        return self.language.write(tree)


def confident(result: Result, threshold: float) -> Result:
    """A parser's result without the parses whose confidence is below the threshold."""
    if not threshold:
        return result
    return result._replace(hypotheses=[p for p in result.hypotheses if cast("AnyParse", p).confidence >= threshold])


def with_confidence(result: Result) -> Result:
    """A parser's result whose outputs are followed by a tab and their confidence."""
    shown = [replace(p, output=f"{p.output}\t{cast('AnyParse', p).confidence:.3f}") for p in result.hypotheses]
    return result._replace(hypotheses=shown)
