"""The neural parser as a policy for the objectives that learn from a log."""

from functools import lru_cache
from pathlib import Path as FilePath

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from smtfb.learning.counterfactual.estimators import Slopes
from smtfb.learning.counterfactual.learner import Scores
from smtfb.learning.counterfactual.lesson import Backend, Defaults, Lesson
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.loop import State, Validation
from smtfb.neural.hardware import learning
from smtfb.neural.optimizer import Optimizer, Parameters
from smtfb.neural.options import Path, Question
from smtfb.neural.parser import NeuralParser
from smtfb.neural.policy import NeuralPolicy, weighted_sum
from smtfb.neural.search import score_paths
from smtfb.neural.settings import FEEDBACK_RATE, REWEIGHTED_RATE
from smtfb.progress import log, track
from smtfb.semantic.feedback.cases import case_of
from smtfb.semantic.feedback.exam import exam_for

DEFAULTS = Defaults(epochs=6, patience=None, batch_size=80)
_CACHED_ENTRIES = 1 << 16
_AT_ONCE = 4096


class LoggedNetwork:
    """A `LoggedPolicy`. A logged output's probability is the network's own, so no search is needed."""

    def __init__(self, policy: NeuralPolicy, logbook: Logbook, rate: float, seed: int) -> None:
        self._parser, self._network, self._logbook, self._seed = policy.parser, policy.network, logbook, seed
        self._optimizer = Optimizer(policy.network, rate, average=True, clip=5)
        self.written = lru_cache(_CACHED_ENTRIES)(self._written)
        self._scored: tuple[Tensor, dict[int, int]] | None = None
        """The last batch's token scores, and by its place in the batch the length of each entry that they hold."""

    def _written(self, number: int) -> tuple[Question, Path] | None:
        """None for an entry without a parse, or one that is refused or cannot be written."""
        if (case := case_of(self._parser, self._logbook[number], self._logbook.name)) is None:
            return None
        question = self._parser.question(case.judged.question)
        path = self._network.options.path(question, " ".join(case.logged.tokens))
        return path and (question, path)

    def score(self, entries: Numbers, *, learning: bool = False) -> Scores:
        if not learning:
            return Scores(self._log_probabilities(entries))
        usable, scores, self._scored = self._usable(entries), np.full(len(entries), -np.inf), None
        if usable:
            questions, paths = zip(*usable.values(), strict=True)
            torch.manual_seed(np.random.default_rng([self._seed, self._optimizer.steps]).integers(2**63))
            tokens = self._network.train().score(self._network.encode(questions), paths)
            self._network.eval()
            scores[list(usable)] = tokens.detach().sum(1).cpu().numpy()
            self._scored = tokens, {place: len(path.choices) for place, (_, path) in usable.items()}
        return Scores(scores)

    def _log_probabilities(self, entries: Numbers) -> NDArray[np.float64]:
        scores = np.full(len(entries), -np.inf)
        for start in range(0, len(entries), _AT_ONCE):
            if usable := self._usable(entries[start : start + _AT_ONCE]):
                scores[start + np.array(list(usable))] = score_paths(self._network, *zip(*usable.values(), strict=True))
        return scores

    def _usable(self, entries: Numbers) -> dict[int, tuple[Question, Path]]:
        return {place: found for place, number in enumerate(entries.tolist()) if (found := self.written(number))}

    def ascend(self, slopes: Slopes) -> bool:
        if self._scored is None:
            return False
        tokens, lengths = self._scored
        by_token = slopes.tokens
        coefficients = [by_token[i] if by_token else np.full(size, slopes.outputs[i]) for i, size in lengths.items()]
        if moves := any(map(np.any, coefficients)):
            self._optimizer.ascend(weighted_sum(self._network, tokens, coefficients))
        return moves

    def weights(self) -> Parameters:
        return self._optimizer.weights()

    def state(self) -> State:
        return self._optimizer.state()

    def restore(self, state: State) -> None:
        self._optimizer.restore(state)


def learn(parser: NeuralParser, lesson: Lesson, folder: FilePath) -> None:
    logbook, settings, policy = lesson.logbook, lesson.settings, NeuralPolicy(parser)
    rate = settings.learning_rate or (REWEIGHTED_RATE if settings.estimator.reweighted else FEEDBACK_RATE)
    logged = LoggedNetwork(policy, logbook, rate, settings.seed)
    if lost := sum(not logged.written(number) for number in track(range(len(logbook)), "reading")):
        log.warning("%s: the parser cannot write the output of %d of %d entries", logbook.name, lost, len(logbook))
    exam = exam_for(parser, lesson)
    questions = [item.question for item in exam.items]
    validation = Validation(exam.name, lambda parameters: exam.score(policy.best(questions, parameters)))
    with learning(lesson.workers.jobs):
        parameters, history = lesson.teach(logged, validation, DEFAULTS)
    parser.write_learnt(parameters, history, lesson.run, folder)


def _default(_parser: object, logbook: Logbook, _policy_over: object) -> str:
    return "dpm+t" if all(entry.token_rewards is not None for entry in logbook) else "b2s"


BACKEND = Backend(learn, ("b2s", "dpm", "dpm+r", "dpm+osl", "dpm+t", "dpm+t+osl", "ips", "ips+r"), _default)
