"""What translators and parsers have in common: all that serving and tuning need of a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, overload

from smtfb._ext.chart import Chart
from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.decoding.limits import DEFAULT_MAX_LENGTH, MAX_KBEST, MAX_LENGTH
from smtfb.decoding.results import Hypothesis, Result, Tally, length_refusal
from smtfb.decoding.weights import is_sparse, read_weights, warn_of_unknown
from smtfb.errors import InputError
from smtfb.parallel import ordered_map
from smtfb.text.lines import StrPath, TextFile, name_of
from smtfb.training.folder import WEIGHTS, Manifest

_FORM_SAMPLE = 512


@dataclass(frozen=True)
class Options:
    """How a model is run. None of this is stored."""

    weights: StrPath | Mapping[str, float] | None = None
    """In place of the model's own."""
    pop_limit: int | None = None
    raw: bool = False
    """Read and write raw text, though the model was trained on tokenised text."""
    max_length: int = DEFAULT_MAX_LENGTH
    sparse: bool = False
    """Compute the sparse features even if none of them has a weight."""

    def __post_init__(self) -> None:
        if not 1 <= self.max_length <= MAX_LENGTH:
            raise InputError(f"--max-length must be from 1 to {MAX_LENGTH:,}, not {self.max_length}")
        if self.pop_limit is not None and not 1 <= self.pop_limit <= 10**9:
            raise InputError(f"--pop-limit must be at least 1, not {self.pop_limit}")


class RefusedError(InputError):
    """One line cannot be decoded, but the others can."""


Source = TypeVar("Source")


@dataclass(frozen=True)
class Prepared(Generic[Source]):
    """A line with all the work done that does not depend on the weights."""

    source: Source
    """Whatever the model needs to write the line's outputs."""
    chart: Chart
    words: int
    unknown_words: int


class Model(ABC, Generic[Source]):
    """An opened model folder. Threads may share one.

    Inside, an output is its tokens joined by spaces; `write` and `read_output` lead to and from what users see.
    """

    decoder: Decoder

    def __init__(self, folder: Path, manifest: Manifest, options: Options) -> None:
        self.folder, self.manifest, self.options = folder, manifest, options
        given = folder / WEIGHTS if options.weights is None else options.weights
        self.weights = Weights(given) if isinstance(given, Mapping) else read_weights(given)
        self.sparse = options.sparse or any(map(is_sparse, self.weights))
        self._open()
        file = "the weights" if isinstance(given, Mapping) else name_of(given)
        warn_of_unknown(self.weights, self.dense_features, file)

    @abstractmethod
    def _open(self) -> None:
        """Map the folder's parts, and make `decoder`."""

    @property
    @abstractmethod
    def dense_features(self) -> Sequence[str]: ...

    @abstractmethod
    def prepare(self, line: str, training_pair: int | None = None) -> Prepared[Source]:
        """Read and parse a line, or raise RefusedError.

        With `training_pair`, a line that is in the training data does not see its own pair: that one if it has this
        source, else the first that does.
        """

    @abstractmethod
    def write(self, prepared: Prepared[Source], derivations: Derivations, index: int) -> str:
        """A derivation's output as the user sees it."""

    @abstractmethod
    def read_output(self, text: str) -> str:
        """A reference as the tokens that the decoder would have to produce. May raise ValueError."""

    def check_sources(self, lines: Sequence[str], name: str) -> None:
        """Refuse a text that is plainly not in the form that the model reads."""

    def check_outputs(self, lines: Sequence[str], name: str) -> None:
        """Refuse references that are plainly not in the form that the model writes."""

    def derive(self, prepared: Prepared[Source], weights: Weights, k: int, *, distinct: bool = True) -> Derivations:
        return self.decoder.kbest(prepared.chart, weights, k, distinct=distinct)

    def force(self, prepared: Prepared[Source], output: str, weights: Weights) -> Derivations:
        """The best derivation of an output; none if it is out of reach."""
        return self.decoder.force(prepared.chart, output.split(), weights)

    def with_options(self, **changes: Any) -> Self:
        """The same folder, opened with other `Options`."""
        options = replace(self.options, **changes)
        return self if options == self.options else type(self)(self.folder, self.manifest, options)

    @overload
    def translate(self, lines: str, *, jobs: int | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, lines: Iterable[str], *, jobs: int | None = None) -> list[str]: ...
    def translate(self, lines: str | Iterable[str], *, jobs: int | None = None) -> str | list[str]:
        """The best output of one line, or of each of many. A line past `max_length` is logged, and its output empty."""
        tally = Tally("the input")
        if isinstance(lines, str):
            return next(tally.watch([self.decode(lines)])).output
        return [result.output for result in tally.watch(self.stream(lines, jobs=jobs))]

    def kbest(self, line: str, k: int, *, distinct: bool = True) -> list[Hypothesis]:
        """Up to `k` outputs, best first, with their scores and features."""
        result = self.decode(line, k, distinct=distinct)
        if result.refusal:
            raise RefusedError(result.refusal)
        return list(result.hypotheses)

    def stream(
        self, lines: Iterable[str], k: int = 1, *, distinct: bool = True, jobs: int | None = None
    ) -> Iterator[Result]:
        """`decode` each line, on threads, as it arrives."""
        return ordered_map(lambda line: self.decode(line, k, distinct=distinct), self._checked(lines), jobs)

    def decode(self, line: str, k: int = 1, *, distinct: bool = True) -> Result:
        if not 1 <= k <= MAX_KBEST:
            raise InputError(f"--kbest must be from 1 to {MAX_KBEST:,}, not {k}")
        try:
            prepared = self.prepare(line)
            hypotheses = self._hypotheses(prepared, k, distinct)
        except RefusedError as error:
            return Result(refusal=str(error))
        except OverflowError as error:
            return Result(refusal=f"{error}; split the line, or lower --pop-limit")
        return Result(hypotheses, prepared.words, prepared.unknown_words)

    def _hypotheses(self, prepared: Prepared[Source], k: int, distinct: bool) -> list[Hypothesis]:
        wanted = k
        while True:
            derivations = self.derive(prepared, self.weights, wanted, distinct=distinct)
            found: dict[object, Hypothesis] = {}
            for index, score in enumerate(derivations.scores):
                output = self.write(prepared, derivations, index)
                found.setdefault(output if distinct else index, Hypothesis(output, score, derivations, index))
            # Different tokens can give the same text once case and spacing are restored.
            if len(found) >= k or len(derivations) < wanted or wanted > 16 * k:
                return list(found.values())[:k]
            wanted += max(4 * (k - len(found)), wanted // 2)

    def _check_length(self, words: int) -> None:
        """For `prepare`."""
        if refusal := length_refusal(words, self.options.max_length):
            raise RefusedError(refusal)

    def _checked(self, lines: Iterable[str]) -> Iterable[str]:
        name = name_of(lines)
        if isinstance(lines, Sequence) or (isinstance(lines, TextFile) and Path(lines.path).is_file()):
            self.check_sources(list(islice(lines, _FORM_SAMPLE)), name)
            return lines
        return self._checked_on_arrival(lines, name)

    def _checked_on_arrival(self, lines: Iterable[str], name: str) -> Iterator[str]:
        """A pipe cannot be read ahead, so its form is checked whenever the number of lines seen has doubled."""
        seen: list[str] = []
        for line in lines:
            if len(seen) < _FORM_SAMPLE:
                seen.append(line)
                if len(seen).bit_count() == 1:
                    self.check_sources(seen, name)
            yield line
        self.check_sources(seen, name)
