"""What decoding a line gives, and its text."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from smtfb._ext.derivations import Derivations
from smtfb.errors import InputError
from smtfb.progress import log
from smtfb.text.escapes import FIELDS


@dataclass(slots=True)
class Scored(ABC):
    """An output of any model."""

    output: str
    score: float

    @property
    @abstractmethod
    def features(self) -> dict[str, float]:
        """Those that are not 0."""

    def feature_fields(self, listed: "Sequence[Any]") -> list[str]:
        """The `Name=value` fields of the list that it heads."""
        return [" ".join(f"{name}={value:.7g}" for name, value in other.features.items()) for other in listed]

    def as_object(self) -> dict[str, object]:
        """For JSON."""
        return {"output": self.output, "score": self.score, "features": self.features}


@dataclass(slots=True)
class Described(Scored):
    """An output that another process has found."""

    description: dict[str, Any] = field(repr=False)
    fields: str = field(repr=False)

    @property
    def features(self) -> dict[str, float]:
        return dict(self.description["features"])

    def feature_fields(self, listed: "Sequence[Described]") -> list[str]:
        return [other.fields for other in listed]

    def as_object(self) -> dict[str, object]:
        return self.description


@dataclass(slots=True)
class Hypothesis(Scored):
    """An output that was read off a chart."""

    derivations: Derivations = field(repr=False, compare=False)
    index: int = field(repr=False, compare=False)

    @property
    def features(self) -> dict[str, float]:
        return self.derivations.features(self.index)

    def feature_fields(self, listed: "Sequence[Hypothesis]") -> list[str]:
        fields = self.derivations.feature_fields()
        return [fields[other.index] for other in listed]


class Result(NamedTuple):
    hypotheses: Sequence[Scored] = ()
    """Best first, all of one class; `Hypothesis`es are from one list of derivations.

    None for a blank line, or one without a parse."""
    words: int = 0
    unknown_words: int = 0
    refusal: str | None = None
    """Why the line was not decoded."""

    @property
    def output(self) -> str:
        return self.hypotheses[0].output if self.hypotheses else ""

    def __reduce__(self) -> tuple[Any, ...]:
        # Derivations refer to a forest and its model, and neither travels.
        fields = self.hypotheses[0].feature_fields(self.hypotheses) if self.hypotheses else []
        listed = zip(self.hypotheses, fields, strict=True)
        return Result, ([Described(h.output, h.score, h.as_object(), own) for h, own in listed], *self[1:])


def kbest_lines(identifier: int | str, hypotheses: Sequence[Scored]) -> list[str]:
    """cdec's `id ||| output ||| Name=value ... ||| score`. A line without outputs gets one empty entry."""
    if not hypotheses:
        return [f"{identifier} |||  |||  ||| 0"]
    described = zip(hypotheses, hypotheses[0].feature_fields(hypotheses), strict=True)
    return [f"{identifier} ||| {_escaped(h.output)} ||| {fields} ||| {h.score:.7g}" for h, fields in described]


def _escaped(output: str) -> str:
    return " ".join(map(FIELDS.escape, output.split(" "))) if "|||" in output else output


@dataclass
class Tally:
    """The counts that a run reports at its end."""

    name: str
    lines: int = 0
    words: int = 0
    unknown_words: int = 0
    refused: int = 0

    def watch(self, results: Iterable[Result]) -> Iterator[Result]:
        """Count the results as they pass, and name each refused line."""
        for result in results:
            self.count(result)
            yield result

    def count(self, result: Result, line: int | None = None) -> None:
        self.lines += 1
        self.words += result.words
        self.unknown_words += result.unknown_words
        if result.refusal:
            self.refused += 1
            log.warning("%s, line %d: %s", self.name, line or self.lines, result.refusal)

    @property
    def unknown_rate(self) -> float:
        return self.unknown_words / max(1, self.words)

    def report(self) -> None:
        share = f"{self.unknown_words:,} of {self.words:,} ({self.unknown_rate:.1%})"
        lines = "1 line" if self.lines == 1 else f"{self.lines:,} lines"
        log.info("%s: %s; unknown words: %s", self.name, lines, share)

    def fail_if_refused(self) -> None:
        if self.refused:
            raise InputError(f"{self.name}: {self.refused} of {self.lines} lines, named above, have an empty output")


def length_refusal(length: int, limit: int) -> str | None:
    return f"{length:,} words are more than --max-length {limit}; split it or raise that" if length > limit else None
