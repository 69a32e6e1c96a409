"""What a whole log says of words: how often they were parsed right, and which rules were accepted with them."""

from collections import Counter
from collections.abc import Collection, Sequence

from smtfb.semantic.feedback.repairs import Rule, Written
from smtfb.semantic.parsing.words import Words


class Evidence:
    def __init__(self) -> None:
        self.questions: Counter[str] = Counter()
        """By stem, outside names."""
        self.accepted: Counter[tuple[str, Rule]] = Counter()
        self.rejected: Counter[tuple[str, Rule]] = Counter()
        """By a stem of the question, and a rule."""
        self._phrases: Counter[str] = Counter()
        self._confirmed: Counter[str] = Counter()

    def count(self, words: Words, steps: Sequence[Written], right: Collection[int], wrong: Collection[int]) -> None:
        """`right` and `wrong` are positions of tokens."""
        named = {position for step in steps if step.copied and not step.is_string for position in range(*step.copied)}
        stems = {word.stem for position, word in enumerate(words.words) if position not in named}
        phrases = _phrases(words, range(len(words.words)))
        self.questions.update(stems)
        self._phrases.update(phrases)
        self._confirmed.update(() if wrong else phrases)
        for counts, tokens in ((self.accepted, right), (self.rejected, wrong)):
            rules = {step.rule for step in steps if step.tokens[-1] in tokens and (step.is_string or not step.copied)}
            counts.update([(stem, rule) for stem in stems for rule in rules])

    def novelty(self, words: Words, positions: Collection[int]) -> float:
        """Near 1 if a phrase at these positions is frequent and never parsed right; 0 if each is half of the time."""
        shares = [(self._confirmed[p] + 0.3) / (self._phrases[p] / 2 + 0.3) for p in _phrases(words, positions)]
        return 1 - min([1, *shares])


def _phrases(words: Words, positions: Collection[int]) -> set[str]:
    """Of one word or two."""
    return {words.key(start, end) for start in positions for end in (start + 1, start + 2) if end - 1 in positions}
