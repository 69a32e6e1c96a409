"""Feedback from a database: an output is right if its parse gives the gold answer."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from smtfb.learning.examples import Example
from smtfb.learning.feedback import Feedback
from smtfb.metrics.answers import answer_scores, is_empty_answer, same_answer
from smtfb.semantic.database import Database

CACHED = 500_000


class AnswerFeedback(Feedback):
    """Caches parses by question and answers by parse, never verdicts: two examples can share a translation."""

    name = "answer F1"

    def __init__(self, parse: Callable[[str], str], database: Database) -> None:
        self._parse = lru_cache(CACHED)(parse)
        self._execute = lru_cache(CACHED)(database.execute)

    def answer(self, output: str) -> str:
        return self._execute(self._parse(output))

    def reward(self, example: Example, output: str) -> float | None:
        gold = example.gold or ""
        if not gold.strip():
            return None
        right = same_answer(self.answer(output), gold)
        # Nonsense also finds nothing, so an empty answer to an empty gold answer shows no success.
        return None if right and is_empty_answer(gold) else float(right)

    def score(self, examples: Sequence[Example], outputs: Sequence[str]) -> float:
        return 100 * answer_scores(list(map(self.answer, outputs)), [example.gold or "" for example in examples]).f1
