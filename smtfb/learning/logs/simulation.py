"""A log as a live system would write it, rated against references."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from smtfb.learning.examples import Example
from smtfb.learning.logs.choices import random_stream, tokens_of
from smtfb.learning.logs.definition import PolicyDefinition, system_of
from smtfb.learning.logs.ratings import Judge, Rater
from smtfb.learning.logs.recording import Shown
from smtfb.learning.logs.sampling import stream_choices
from smtfb.training.model import Model

SIMULATED = "simulated"


@dataclass(frozen=True)
class Simulation:
    """An entry depends only on its own example, so a run can start anywhere, and a rater does not change the draws."""

    model: Model[Any]
    definition: PolicyDefinition | None
    """None for the best outputs."""
    judge: Judge
    rater: Rater
    seed: int

    def run(self, examples: Sequence[Example], jobs: int | None = None) -> Iterator[tuple[Shown, dict[str, Any]]]:
        """What each example's user sees, and its entry. The id is the example's line, counted from 1."""
        system = system_of(self.model)
        for example, shown in zip(examples, self._shown(examples, jobs), strict=True):
            # The rating is of the text that was shown, so outputs that look the same earn the same.
            random = random_stream(self.seed, "rating", example.line)
            judged = self.judge(tokens_of(self.model, shown.output) or "", example.references, random)
            rated = self.rater.blur(judged, random)
            yield shown, {**shown.fields(system, self.definition), **rated, SIMULATED: True}

    def _shown(self, examples: Sequence[Example], jobs: int | None) -> Iterator[Shown]:
        sources = [example.source for example in examples]
        if self.definition is None:
            for example, result in zip(examples, self.model.stream(sources, jobs=jobs), strict=True):
                yield Shown(example.line + 1, example.source, result)
            return
        for example, choices in zip(examples, stream_choices(self.model, self.definition, sources, jobs), strict=True):
            yield Shown(example.line + 1, example.source, *choices.draw(random_stream(self.seed, "draw", example.line)))
