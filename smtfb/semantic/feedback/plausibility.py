"""How likely each repair is to be the right parse, and how likely it is that none is.

A No does not say what is right, and the guide has just been proved wrong. So it is only one sign among several, which
a logistic model weighs: what the whole log says of the same words, spelling, and how little has to change.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from smtfb.semantic.feedback.repairs import Repair, Repairs, Rule, Written
from smtfb.semantic.parsing.fragments import Fragment
from smtfb.semantic.parsing.words import Words
from smtfb.semantic.trees import Tree

WEIGHTS = {
    "any": 3.0,
    "guide": 0.39,
    "behind": 0.0,
    "only literal": -3.6,
    "literal": 1.4,
    "literal guide": 0.2,
    "unspelt": -2.0,
    "invented": -1.0,
    "added": -0.5,
    "same family": 1.0,
    "same string": 0.0,
    "new rule": -3.5,
    "new rule for new words": 2.2,
    "open family": 0.0,
    "inflected": -1.0,
    "accepted": 0.0,
    "rejected": -0.8,
}
LONGEST_ENDING = 2


class Evidence:
    """What the whole log says of words and rules."""

    def __init__(self, fragments: Iterable[Fragment]) -> None:
        self._rules = {("/".join(f.parts[:-1]), f.parts[-1]) for f in fragments if not f.copies}
        self._family_sizes = Counter(family for family, _ in self._rules)
        self._seen: Counter[str] = Counter()
        self._confirmed: Counter[str] = Counter()
        self._accepted: Counter[tuple[str, Rule]] = Counter()
        self._rejected: Counter[tuple[str, Rule]] = Counter()

    def count(self, words: Words, steps: Sequence[Written], right: Collection[int], wrong: Collection[int]) -> None:
        """`right` and `wrong` are positions of tokens."""
        named = {position for step in steps if step.copied and not step.is_string for position in range(*step.copied)}
        stems = {word.stem for position, word in enumerate(words.words) if position not in named}
        phrases = _phrases(words, range(len(words.words)))
        self._seen.update([*stems, *phrases])
        self._confirmed.update(() if wrong else phrases)
        for counts, tokens in ((self._accepted, right), (self._rejected, wrong)):
            rules = {step.rule for step in steps if step.tokens[-1] in tokens and (step.is_string or not step.copied)}
            counts.update([(stem, rule) for stem in stems for rule in rules])

    def chances(self, words: Words, logged: Sequence[Written], repairs: Repairs) -> dict[Tree, float]:
        """They sum to less than 1."""
        scores = self.signs(words, logged, repairs) @ np.array(list(WEIGHTS.values()))
        return dict(zip(repairs.found, special.softmax(np.append(scores, 0))[:-1].tolist(), strict=True))

    def signs(self, words: Words, logged: Sequence[Written], repairs: Repairs) -> np.ndarray:
        """A row for each repair, in the order of `WEIGHTS`."""
        shares = [(self._confirmed[p] + 0.3) / (self._seen[p] / 2 + 0.3) for p in _phrases(words, repairs.loose)]
        novelty, before = 1 - min([1, *shares]), Counter(step.rule for step in logged)
        top = max((repair.score for repair in repairs.found.values() if repair.score is not None), default=0)
        rows = [
            [1, *_of_search(repair, top), *self._of_rules(words, repairs.loose, before, repair, novelty)]
            for repair in repairs.found.values()
        ]
        return np.reshape(rows, (-1, len(WEIGHTS)))

    def _of_rules(
        self, words: Words, loose: Sequence[int], before: Counter[Rule], repair: Repair, novelty: float
    ) -> list[float]:
        added = [step for step in repair.steps if step.rule not in before]
        gone = before.keys() - {step.rule for step in repair.steps}
        strings = [step.rule for step in added if step.is_string]
        new = [rule for rule in strings if rule not in self._rules]
        forms, stems = [word.folded for word in words.words], [words.words[position].stem for position in loose]
        pieces = {piece for step in repair.steps for piece in _pieces("/".join(step.rule))}
        met = [(stem, step.rule) for stem in stems for step in added]
        return [
            any(not any(_spells(piece, forms[position]) for piece in pieces) for position in loose),
            any(not any(_spells(piece, form) for form in forms) for _, text in strings for piece in _pieces(text)),
            len(added) if before else 1,
            any(family == old for family, _ in strings for old, _ in gone),
            any(text == old for _, text in strings for _, old in gone),
            len(new),
            len(new) * novelty,
            sum(math.log1p(self._family_sizes[family]) for family, _ in new),
            sum(_is_inflected(words, text) for _, text in new),
            math.sqrt(max((self._accepted[pair] / (self._seen[pair[0]] + 1) for pair in met), default=0)),
            max((self._rejected[pair] / (self._rejected[pair] + self._accepted[pair] + 1) for pair in met), default=0),
        ]


def _of_search(repair: Repair, top: float) -> list[float]:
    ordinary = [0, 0, 1] if repair.score is None else [repair.score, repair.score - top, 0]
    return [*ordinary, repair.literal_score is not None, repair.literal_score or 0]


def _phrases(words: Words, positions: Collection[int]) -> set[str]:
    """Of one word or two, as written. A space in front tells them from stems."""
    return {f" {words.key(i, end)}" for i in positions for end in (i + 1, i + 2) if end - 1 in positions}


@lru_cache(maxsize=1 << 14)
def _pieces(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _spells(piece: str, form: str) -> bool:
    """Whether they are one word, but for its ending."""
    if form.startswith(piece):
        return len(form) - len(piece) <= LONGEST_ENDING
    return piece.startswith(form[:-1]) and abs(len(form) - len(piece)) <= 1


def _is_inflected(words: Words, text: str) -> bool:
    """Whether a string keeps a capital, or an ending of one letter that its word's stem lacks."""
    last = _pieces(text)[-1:]
    return text != text.lower() or any([word.folded] == last and word.folded[:-1] == word.stem for word in words.words)
