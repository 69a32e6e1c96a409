"""A log as a live system would write it, rated against references."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from smtfb.decoding.results import Result
from smtfb.learning.examples import Example
from smtfb.learning.logs.choices import Choices, random_stream, tokens_of
from smtfb.learning.logs.definition import PolicyDefinition, system_of
from smtfb.learning.logs.ratings import Judge, Rater
from smtfb.learning.logs.recording import Shown
from smtfb.learning.logs.sampling import map_choices
from smtfb.parallel import Resident, Workers
from smtfb.training.model import Model

SIMULATED = "simulated"
_BEST = PolicyDefinition(k=1)


class SimulatedLine(NamedTuple):
    id: int
    """The example's line, counted from 1."""
    counts: Result
    """Without hypotheses."""
    entry: dict[str, Any] | None
    """None for a line that is refused."""


@dataclass(frozen=True)
class Simulation(Resident):
    """An entry depends only on its own example, so a run can start anywhere, and a rater does not change the draws."""

    model: Model[Any]
    definition: PolicyDefinition | None
    """None for the best outputs."""
    judge: Judge
    rater: Rater
    seed: int

    def run(self, examples: Sequence[Example], workers: Workers) -> Iterator[SimulatedLine]:
        return map_choices(self.model, self.definition or _BEST, self._simulate, examples, workers)

    def _simulate(self, example: Example, choices: Choices) -> SimulatedLine:
        shown = Shown(example.line + 1, example.source, choices.result)
        if self.definition:
            shown = Shown(shown.id, shown.source, *choices.draw(random_stream(self.seed, "draw", example.line)))
        entry = self._entry(example, shown) if shown.is_logged else None
        return SimulatedLine(example.line + 1, shown.result._replace(hypotheses=()), entry)

    def _entry(self, example: Example, shown: Shown) -> dict[str, Any]:
        """The rating is of the text that was shown, so outputs that look the same earn the same."""
        random = random_stream(self.seed, "rating", example.line)
        judged = self.judge(tokens_of(self.model, shown.output) or "", example.references, random)
        return {**shown.fields(self._system, self.definition), **self.rater.blur(judged, random), SIMULATED: True}

    @cached_property
    def _system(self) -> str:
        return system_of(self.model)
