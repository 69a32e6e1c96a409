"""The guide as a policy: the probability of a parse is the product of those of its steps.

An entry stands for a weighted set of parses, and scores the log of their mass. For every algorithm but `statements`
the set is the logged parse alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from smtfb._ext.guide import Guide, Trainer
from smtfb.learning.counterfactual.estimators import Slopes, Values
from smtfb.learning.counterfactual.learner import Scores
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.loop import State
from smtfb.semantic.feedback.cases import Target
from smtfb.semantic.parsing.analysis import Analysis
from smtfb.semantic.parsing.growth import Grown
from smtfb.semantic.parsing.parts import Parts
from smtfb.semantic.parsing.paths import Path, Paths
from smtfb.semantic.parsing.words import Words

KEPT_ANALYSES = 30_000
LEAST_SHARE = 1e-3
"""A derivation with less of its set's mass is not worth a step."""


class Rates(NamedTuple):
    """Adagrad's settings, as in `ParserSettings`."""

    rate: float
    option_rate: float
    dropout: float
    damping: float


class _Scored(NamedTuple):
    analysis: Analysis
    log_mass: float
    shares: list[tuple[Path, float]]
    """The slope of `log_mass` on each derivation's log probability."""


def with_guide(parts: Parts, weights: Any, squares: Any = None) -> Parts:
    return replace(parts, guide=Guide.from_array(parts.guide.templates, weights, parts.analyser.fragments, squares))


class GuidePolicy:
    """It learns in a copy of the guide, on one thread."""

    def __init__(
        self, grown: Grown, sets: Mapping[int, tuple[Words, Sequence[Target]]], rates: Rates, seed: int
    ) -> None:
        """`sets` are by the number of the entry. One that is missing has no probability."""
        self._grown, self._sets, self._rates, self._seed = grown, sets, rates, seed
        self._analyses: dict[str, Analysis] = {}
        self._batch: list[_Scored | None] = []
        self.restore(State(0, {"guide": grown.parts.guide.to_array(0)}))

    def score(self, entries: Numbers, *, learning: bool = False) -> Scores:
        scored: Any = map(self._score, entries.tolist())
        if learning:
            scored = self._batch = list(scored)
        return Scores(np.array([each.log_mass if each else -np.inf for each in scored]))

    def _score(self, number: int) -> _Scored | None:
        """A set counts as much as its weights sum to."""
        if number not in self._sets:
            return None
        words, targets = self._sets[number]
        analysis = self._analysis(words)
        found = [(target, self._paths.of(analysis, target.tokens, target.depths)) for target in targets]
        if not (total := sum(target.weight for target, paths in found if paths)):
            return None
        paths = [path for _, paths in found for path in paths]
        logs = np.array([np.log(t.weight / total) + path.log_probability for t, paths in found for path in paths])
        log_mass = np.logaddexp.reduce(logs)
        shares = [(path, total * share) for path, share in zip(paths, np.exp(logs - log_mass).tolist(), strict=True)]
        return _Scored(analysis, total * log_mass, shares)

    def _analysis(self, words: Words) -> Analysis:
        if (analysis := self._analyses.get(words.text)) is None:
            analysis = self._grown.analyse(words)
            if len(self._analyses) < KEPT_ANALYSES:
                self._analyses[words.text] = analysis
        return analysis

    def ascend(self, slopes: Slopes) -> bool:
        """One step for each entry in turn, so the batch's mean is made a sum again."""
        self._batches += 1
        seed = int(np.random.default_rng([self._seed, self._batches]).integers(1 << 63))
        trainer, moved = Trainer(self._parts.guide, self._parts.analyser.fragments, *self._rates, seed), False
        by_token = [None] * len(self._batch) if slopes.tokens is None else slopes.tokens
        for scored, of_output, of_tokens in zip(self._batch, slopes.outputs, by_token, strict=True):
            if scored is None:
                continue
            for path, share in scored.shares:
                factors = [len(self._batch) * share * slope for slope in self._by_step(path, of_output, of_tokens)]
                if share >= LEAST_SHARE and any(factors):
                    trainer.learn(scored.analysis.question, path.fragments, path.mentions, factors)
                    moved = True
        return moved

    def _by_step(self, path: Path, of_output: float, of_tokens: Values | None) -> list[float]:
        """A step decides its tokens at once, so it earns the least of their rewards."""
        if of_tokens is None:
            return [float(of_output)] * len(path.fragments)
        rewards = of_tokens.tolist()
        return [min(rewards[span.start : span.stop]) for span in self._paths.tokens(path)]

    def weights(self) -> dict[str, Any]:
        """Empty until a step has been taken. They are sorted, since a resumed run meets the facts in another order."""
        stored = self._parts.guide.to_array(0)
        return {"guide": stored[np.argsort(stored["key"], kind="stable")].view(np.uint8)} if self._batches else {}

    def state(self) -> State:
        guide = self._parts.guide
        return State(self._batches, {"guide": guide.to_array(0), "squares": guide.squares()})

    def restore(self, state: State) -> None:
        self._batches: int = state.plain
        self._parts = with_guide(self._grown.parts, state.arrays["guide"], state.arrays.get("squares"))
        self._paths = Paths(self._parts)
