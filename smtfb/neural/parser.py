"""The neural parser as a model that is served."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtfb.decoding.results import Result, Scored
from smtfb.errors import InputError
from smtfb.learning.history import History
from smtfb.neural.hardware import best_device, threads
from smtfb.neural.optimizer import Parameters
from smtfb.neural.options import Question
from smtfb.neural.parts import load_network, load_reader, save_network
from smtfb.neural.search import Written, beam_search, sample, score_paths
from smtfb.neural.settings import BEAM, MARGIN
from smtfb.parallel import ClusterAddress, Workers, batches_on_arrival
from smtfb.semantic.any_parser import MAX_WIDTH, AnyParser
from smtfb.training.folder import copy_parts
from smtfb.training.model import RefusedError, check_kbest

FEATURE = "Neural"
_BATCH = 512
_CACHED_QUESTIONS = 1 << 15
_DECIMALS = 5
"""Scores are worked out in double precision and rounded, so that they do not depend on the batch or the threads."""


@dataclass(slots=True)
class NeuralParse(Scored):
    """Its score is its log probability."""

    confidence: float
    """That probability."""

    @property
    def features(self) -> dict[str, float]:
        return {FEATURE: self.score}

    def as_object(self) -> dict[str, object]:
        return {**Scored.as_object(self), "confidence": self.confidence}


class BatchedParser(AnyParser):
    """A parser that is far faster on many questions at once."""

    @abstractmethod
    def _decode_all(self, lines: Sequence[str], k: int) -> list[Result]: ...

    def _decode(self, line: str, k: int, distinct: bool) -> Result:
        return self._decode_all([line], k)[0]

    def stream(
        self,
        lines: Iterable[str],
        k: int = 1,
        *,
        distinct: bool = True,
        jobs: int | None = None,
        cluster: ClusterAddress = None,
    ) -> Iterator[Result]:
        """The lines that have arrived are decoded together. Parses are always distinct."""
        check_kbest(k)
        with self.workers(jobs, cluster):
            for batch in batches_on_arrival(self.checked(lines), max(1, _BATCH * BEAM // max(k, BEAM))):
                with threads(jobs):
                    results = self._decode_all(batch, k)
                yield from results

    def workers(self, jobs: int | None, cluster: ClusterAddress) -> AbstractContextManager[Workers]:
        if cluster is not None:
            raise InputError(f"a {self.manifest.backend} parser runs on one machine; leave out --cluster")
        return super().workers(jobs, cluster)


class NeuralParser(BatchedParser):
    def _open(self) -> None:
        if self.options.weights is not None:
            raise InputError(f"{self.folder} is a neural parser, which has no feature weights; leave out --weights")
        self._question_reader, options = load_reader(self.folder, self._reader)
        self.language = self._question_reader.copier.language
        self.network = load_network(self.folder, self.manifest, options).double().to(best_device())
        self.width = min(self.options.pop_limit or BEAM, MAX_WIDTH)
        self.question = lru_cache(_CACHED_QUESTIONS)(self._question)

    def _question(self, line: str) -> Question:
        """Or raise RefusedError."""
        return self.network.options.question(self._question_reader.read(self.read_question(line)))

    def look_at(self, line: str) -> Result:
        """A result without parses."""
        try:
            question = self.question(line)
        except RefusedError as error:
            return Result(refusal=str(error))
        return Result((), question.length, question.reading.unknown_words)

    def sample(self, line: str, count: int, seed: int = 1) -> list[NeuralParse]:
        """The distinct parses among `count` draws from the network, likeliest first."""
        if not 1 <= count <= MAX_WIDTH:
            raise InputError(f"the number of draws must be from 1 to {MAX_WIDTH:,}, not {count}")
        return self._parses(sample(self.network, [self.question(line)], count, np.random.default_rng(seed))[0])

    def score(self, line: str, parse: str) -> float:
        """The log probability of a valid parse; minus infinity if it has a token that the network cannot write."""
        return float(self.score_tokens([line], [self.read_output(parse)])[0])

    def score_tokens(self, lines: Sequence[str], outputs: Sequence[str]) -> NDArray[np.float64]:
        """`score` for many pairs, whose parses are in tokens."""
        questions = list(map(self.question, lines))
        paths = list(map(self.network.options.path, questions, outputs))
        return score_paths(self.network, questions, paths).round(_DECIMALS)

    def _decode_all(self, lines: Sequence[str], k: int) -> list[Result]:
        results = {line: self.look_at(line) for line in lines}
        usable, k = [line for line, result in results.items() if result.words], min(k, MAX_WIDTH)
        margin = MARGIN if k == 1 else math.inf
        found = beam_search(self.network, list(map(self.question, usable)), k, max(k, self.width), margin)
        for line, listed in zip(usable, found, strict=True):
            results[line] = results[line]._replace(hypotheses=self._parses(listed))
        return [results[line] for line in lines]

    def _parses(self, listed: Iterable[Written]) -> list[NeuralParse]:
        """Different tokens can spell one parse, if a name holds what the grammar uses as an escape."""
        scores: dict[str, float] = {}
        for tokens, score in listed:
            scores.setdefault(self.write_output(tokens), round(score, _DECIMALS) + 0.0)
        return [NeuralParse(output, score, math.exp(score)) for output, score in scores.items()]

    def write_learnt(self, parameters: Parameters, history: History, run: Mapping[str, Any], folder: Path) -> None:
        """A new folder, with other parameters."""
        copy_parts(self.folder, folder)
        save_network(parameters, self.manifest.after(run), folder)
        history.save(folder)
