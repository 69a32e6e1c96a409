"""What every semantic parser has, whatever its backend."""

from typing import Protocol, cast

from smtfb.decoding.results import Scored
from smtfb.semantic.language import Language
from smtfb.training.model import Model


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

    def parse(self, question: str) -> AnyParse | None:
        """The best parse. A question past `max_length` raises `InputError`."""
        return cast("AnyParse | None", next(iter(self.kbest(question, 1)), None))

    def read_output(self, text: str) -> str:
        return " ".join(self.language.linearize(self.language.read(text)))

    def write_output(self, tokens: str) -> str:
        """The parse that valid tokens spell."""
        tree = self.language.delinearize(tokens.split(" "))
        assert tree is not None, "the search builds only valid parses"
        return self.language.write(tree)
