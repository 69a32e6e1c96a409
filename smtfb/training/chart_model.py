"""Models that decode a chart under linear weights: translators, and the chart parser."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from smtfb._ext.chart import Chart
from smtfb._ext.derivations import Derivations
from smtfb._ext.weights import Weights
from smtfb.decoding.decoder import Decoder
from smtfb.decoding.feature_functions import functions_behind
from smtfb.decoding.results import Hypothesis, Result
from smtfb.decoding.weights import is_sparse, read_weights, warn_of_unknown
from smtfb.storage.outputs import digest
from smtfb.text.lines import name_of
from smtfb.training.folder import WEIGHTS, Manifest
from smtfb.training.model import Model, Options

Source = TypeVar("Source")


@dataclass(frozen=True)
class Prepared(Generic[Source]):
    """A line with all the work done that does not depend on the weights."""

    source: Source
    """Whatever the model needs to write the line's outputs."""
    chart: Chart
    words: int
    unknown_words: int


class ChartModel(Model[Hypothesis], Generic[Source]):
    """`write` and `read_output` lead from its tokens to what users see, and back."""

    decoder: Decoder

    def __init__(self, folder: Path, manifest: Manifest, options: Options) -> None:
        given = folder / WEIGHTS if options.weights is None else options.weights
        self.weights = Weights(given) if isinstance(given, Mapping) else read_weights(given)
        self.sparse = options.sparse or any(map(is_sparse, self.weights))
        self.custom_functions = functions_behind(self.weights)
        super().__init__(folder, manifest, options)
        file = "the weights" if isinstance(given, Mapping) else name_of(given)
        warn_of_unknown(self.weights, self.dense_features, file)

    @property
    def digest(self) -> str:
        return digest([self.manifest.digest, repr(sorted(self.weights.items()))])

    def _options_in_full(self) -> Options:
        return replace(self.options, weights=dict(self.weights.items()))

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

    def derive(self, prepared: Prepared[Source], weights: Weights, k: int, *, distinct: bool = True) -> Derivations:
        return self.decoder.kbest(prepared.chart, weights, k, distinct=distinct)

    def force(self, prepared: Prepared[Source], output: str, weights: Weights) -> Derivations:
        """The best derivation of an output; none if it is out of reach."""
        return self.decoder.force(prepared.chart, output.split(), weights)

    def _decode(self, line: str, k: int, distinct: bool) -> Result:
        try:
            prepared = self.prepare(line)
            return Result(self._hypotheses(prepared, k, distinct), prepared.words, prepared.unknown_words)
        except OverflowError as error:
            return Result(refusal=f"{error}; split the line, or lower --pop-limit")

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
