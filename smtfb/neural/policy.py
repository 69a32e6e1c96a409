"""The neural parser as a policy for the objectives that learn from feedback on any output."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from smtfb.decoding.results import Result
from smtfb.learning.examples import Example
from smtfb.learning.feedback import Feedback
from smtfb.learning.loop import Learner, State
from smtfb.learning.online import Coach, Turn
from smtfb.learning.policy import Candidates, Term
from smtfb.learning.settings import TuneSettings
from smtfb.learning.tuning import AnyTuning, Measure
from smtfb.neural.network import Network
from smtfb.neural.optimizer import Optimizer, Parameters, parameters_of, with_parameters
from smtfb.neural.options import Question
from smtfb.neural.parser import NeuralParser
from smtfb.neural.search import Written, beam_search, sample, score_paths
from smtfb.neural.settings import FEEDBACK_RATE, LEARNING_MARGIN, MARGIN
from smtfb.progress import Stopwatch

_CACHED_TEXTS = 1 << 17


@dataclass(frozen=True)
class Parsed:
    """A candidate. Its text is worked out only if it is asked for."""

    output: str
    write: Callable[[str], str]

    @property
    def text(self) -> str:
        return self.write(self.output)


class NeuralPolicy:
    """Its network is its own copy, and moves."""

    def __init__(self, parser: NeuralParser) -> None:
        self.parser, self.decoding = parser, Stopwatch()
        self.network = with_parameters(parser.network, parameters_of(parser.network)).requires_grad_()
        self.write = lru_cache(_CACHED_TEXTS)(parser.write_output)

    def candidates(self, example: Example, k: int) -> "Listed | None":
        return listed if (listed := Batch(self, [example], k).lists[0]).outputs else None

    def reach(self, example: Example, outputs: Sequence[str]) -> Parsed | None:
        question = self.parser.question(example.source)
        paths = {output: path for output in outputs if (path := self.network.options.path(question, output))}
        scores = score_paths(self.network, [question] * len(paths), list(paths.values())) if len(paths) > 1 else [0]
        return Parsed(list(paths)[np.argmax(scores)], self.write) if paths else None

    def best(self, lines: Sequence[str], parameters: Mapping[str, NDArray[Any]]) -> list[str]:
        """Under other parameters, in tokens; empty where there is no parse."""
        with self.decoding:
            questions = list(map(self.parser.question, lines))
            found = beam_search(with_parameters(self.network, parameters), questions, 1, self.parser.width, MARGIN)
        return [listed[0].output if listed else "" for listed in found]

    def objective(self, examples: Sequence[Example], terms: Sequence[Sequence[Term[Any]]]) -> Tensor:
        """A sum whose gradient is that of the examples' terms. Each example must have one."""
        network, questions = self.network, [self.parser.question(example.source) for example in examples]
        owners = np.repeat(np.arange(len(terms)), list(map(len, terms)))
        paths, coefficients = [], []
        for owner, term in zip(owners, (term for listed in terms for term in listed), strict=True):
            path = network.options.path(questions[owner], term.candidate.output)
            assert path is not None, "a candidate can be written"
            paths.append(path)
            coefficients.append(term.coefficient * np.array(term.tokens or [1.0] * len(path.choices)))
        scores = network.score(network.encode(questions).select(network.tensor(owners)), paths)
        return weighted_sum(network, scores, coefficients)


def weighted_sum(network: Network, scores: Tensor, coefficients: Sequence[NDArray[np.float64]]) -> Tensor:
    """Of the result of `Network.score`, with a coefficient for each token."""
    padded = [np.pad(row, (0, scores.shape[1] - len(row))) for row in coefficients]
    return scores.flatten() @ network.tensor(*padded)


class Batch:
    """Searches or samples for all its examples when the first one is asked, so that no objective pays for both."""

    def __init__(self, policy: NeuralPolicy, examples: Sequence[Example], k: int) -> None:
        self.policy, self._k = policy, k
        self._questions: list[Question] = [policy.parser.question(example.source) for example in examples]
        self._samples: list[list[Written]] = []
        self.lists = [Listed(self, number) for number in range(len(examples))]

    @cached_property
    def beams(self) -> list[list[Written]]:
        with self.policy.decoding:
            width = max(self._k, self.policy.parser.width)
            return beam_search(self.policy.network, self._questions, self._k, width, LEARNING_MARGIN)

    def samples(self, count: int, random: np.random.Generator) -> list[list[Written]]:
        if not self._samples:
            with self.policy.decoding:
                self._samples = sample(self.policy.network, self._questions, count, random)
        return self._samples


class NoParseError(Exception):
    """The search, which runs only when its result is wanted, has found nothing for an example."""


class Listed(Candidates[Parsed]):
    def __init__(self, batch: Batch, number: int) -> None:
        self._batch, self._number = batch, number

    @cached_property
    def outputs(self) -> Sequence[str]:  # type: ignore[override]
        return [written.output for written in self._batch.beams[self._number]]

    @cached_property
    def scores(self) -> NDArray[np.float64]:  # type: ignore[override]
        if not self.outputs:
            raise NoParseError
        return np.array([written.score for written in self._batch.beams[self._number]])

    def __getitem__(self, index: int) -> Parsed:
        if not self.outputs:
            raise NoParseError
        return Parsed(self.outputs[index], self._batch.policy.write)

    def sample(self, count: int, random: np.random.Generator) -> list[tuple[Parsed, float]]:
        """From the network itself, not from the list."""
        drawn = self._batch.samples(count, random)[self._number]
        return [(Parsed(output, self._batch.policy.write), score) for output, score in drawn]


class NeuralAscent:
    def __init__(self, policy: NeuralPolicy, settings: TuneSettings) -> None:
        self._policy, self._k = policy, settings.kbest
        rate = settings.learning_rate or FEEDBACK_RATE
        self._optimizer = Optimizer(policy.network, rate, average=settings.average, clip=1)

    def step(self, turns: Sequence[Turn], coach: Coach, random: np.random.Generator) -> int:
        examples, found = [turn.example for turn in turns], {}
        for turn, listed in zip(turns, Batch(self._policy, examples, self._k).lists, strict=True):
            try:
                terms = coach.terms(turn, listed)
            except NoParseError:
                continue
            if terms := [term for term in terms if term.coefficient and (term.tokens is None or any(term.tokens))]:
                found[turn.example] = terms
        if found:
            torch.manual_seed(random.integers(2**63))
            self._policy.network.train()
            self._optimizer.ascend(self._policy.objective(list(found), list(found.values())) / len(examples))
            self._policy.network.eval()
        return len(found)

    def end_epoch(self) -> None:
        pass

    def weights(self) -> Parameters:
        return self._optimizer.weights()

    def state(self) -> State:
        return self._optimizer.state()

    def restore(self, state: State) -> None:
        self._optimizer.restore(state)


class NeuralTuning(AnyTuning):
    def __init__(self, parser: NeuralParser, settings: TuneSettings, feedback: Feedback | None) -> None:
        self._policy = NeuralPolicy(parser)
        super().__init__(settings, feedback, self._policy.decoding)

    def _look_at(self, examples: Sequence[Example]) -> Iterable[Result]:
        return (self._policy.parser.look_at(example.source) for example in examples)

    def _learner(self, examples: Sequence[Example]) -> Learner:
        return self._online_learner(self._policy, NeuralAscent(self._policy, self._settings), examples)

    def _measure_best(self, measure: Measure, examples: Sequence[Example], weights: Mapping[str, Any]) -> Iterable[Any]:
        outputs = self._policy.best([example.source for example in examples], weights)
        return map(measure, examples, [Parsed(output, self._policy.write) if output else None for output in outputs])
