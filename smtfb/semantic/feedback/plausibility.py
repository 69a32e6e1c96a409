"""How likely each repair is to be the right parse, and how likely it is that none is.

A No does not say what is right, and the guide has just been proved wrong. So its score is only one sign among several,
which a logistic model weighs. Entries that leave the same words untranslated then pool their chances.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from smtfb.semantic.feedback.evidence import Evidence
from smtfb.semantic.feedback.repairs import Repair, Repairs, Rule
from smtfb.semantic.trees import Tree

LONGEST_ENDING = 2
MOST_GUESSES = 12
POOLED_SHARE = 0.8
"""In an entry's final log chance. Its own has the rest."""


class Signs(NamedTuple):
    """Of a repair. That none is right has the score 0."""

    constant: float
    # How it was found
    guide: float
    behind_best: float
    unsearched: float
    literal: float
    literal_guide: float
    edit: float
    # Spelling
    leaves_word_unspelt: float
    invents_string: float
    spells_strings: float
    spells_family: float
    keeps_ending: float
    # What it changes
    keeps_rejected: float
    repeats_rule: float
    moves_string: float
    new_rules: float
    family_sizes: float
    # What the log says of the untranslated words
    accepted_share: float
    accepted: float
    refuted: float
    old_rule_for_new_words: float


WEIGHTS = Signs(
    constant=1.41,
    guide=0.27,
    behind_best=0.38,
    unsearched=-2.73,
    literal=0.85,
    literal_guide=0.1,
    edit=1.36,
    leaves_word_unspelt=-1.54,
    invents_string=-0.92,
    spells_strings=0.85,
    spells_family=1.85,
    keeps_ending=-0.99,
    keeps_rejected=-1.43,
    repeats_rule=-0.52,
    moves_string=0.85,
    new_rules=-3.31,
    family_sizes=0.07,
    accepted_share=1.25,
    accepted=1.43,
    refuted=-0.6,
    old_rule_for_new_words=-1.26,
)
"""Fitted to the dev set of NLmaps v2 by `scripts/parser_feedback.py --fit`."""


class Guess(NamedTuple):
    tree: Tree
    change: tuple[Rule, ...]
    """Its rules, but for those that were kept. The same repair of another question has the same."""
    chance: float


class Guesses(NamedTuple):
    subject: tuple[str, ...]
    """The untranslated stems."""
    listed: Sequence[Guess]


class Assessor:
    """Of the repairs of one parse."""

    def __init__(self, repairs: Repairs, evidence: Evidence, known: Mapping[str, Collection[str]]) -> None:
        """`known` has the parser's rules, by family."""
        self._repairs, self._evidence, self._known = repairs, evidence, known
        words = repairs.words.words
        self._forms, self._loose_forms = [word.folded for word in words], [words[i].folded for i in repairs.loose]
        self._inflected = {word.folded for word in words if word.folded[:-1] == word.stem}
        self._stems = tuple(words[position].stem for position in repairs.loose)
        self._rarest = min(self._stems, key=evidence.questions.__getitem__, default="")
        self._novelty = evidence.novelty(repairs.words, repairs.loose)
        self._before, self._kept = Counter(step.rule for step in repairs.logged), {step.rule for step in repairs.kept}
        self._rejected = {step.rule for step in repairs.logged if step.is_string} - self._kept
        self._best = max((repair.score for repair in repairs.found.values() if repair.score is not None), default=0)

    def signs(self) -> dict[Tree, Signs]:
        return {tree: self._signs(repair) for tree, repair in self._repairs.found.items()}

    def guesses(self) -> Guesses:
        table = np.reshape(list(self.signs().values()), (-1, len(WEIGHTS)))
        chances = special.softmax(np.append(table @ WEIGHTS, 0)).tolist()
        found = sorted(zip(self._repairs.found.items(), chances, strict=False), key=lambda pair: -pair[1])
        listed = [
            Guess(tree, tuple(step.rule for step in repair.steps if step.rule not in self._kept), chance)
            for (tree, repair), chance in found[:MOST_GUESSES]
        ]
        return Guesses(self._stems, listed)

    def _signs(self, repair: Repair) -> Signs:
        evidence, rules = self._evidence, Counter(step.rule for step in repair.steps)
        changed = [step.rule for step in repair.steps if step.is_string and step.rule not in self._kept]
        strings = [rule for rule in changed if rule not in self._before]
        new = [(family, text) for family, text in strings if text not in self._known.get(family, ())]
        added = rules.keys() - self._before.keys()
        pieces = {piece for rule in rules for piece in _pieces("/".join(rule))}
        invents = any(not _among(piece, self._forms) for _, text in strings for piece in _pieces(text))
        shares = [
            evidence.accepted[stem, rule] / (evidence.questions[stem] + 1) for stem in self._stems for rule in added
        ]
        counts = [(evidence.accepted[self._rarest, rule], evidence.rejected[self._rarest, rule]) for rule in changed]
        return Signs(
            constant=1,
            guide=repair.score or 0,
            behind_best=0 if repair.score is None else repair.score - self._best,
            unsearched=repair.score is None,
            literal=repair.literal_score is not None,
            literal_guide=repair.literal_score or 0,
            edit=repair.edit,
            leaves_word_unspelt=any(not any(_spells(piece, form) for piece in pieces) for form in self._loose_forms),
            invents_string=invents,
            spells_strings=bool(strings) and not invents,
            spells_family=any(_among(family.rpartition("/")[2], self._loose_forms) for family, _ in strings),
            keeps_ending=sum(
                text != text.lower() or not self._inflected.isdisjoint(_pieces(text)[-1:]) for _, text in new
            ),
            keeps_rejected=bool(self._rejected) and self._rejected <= rules.keys(),
            repeats_rule=any(
                step.is_string and rules[step.rule] > max(1, self._before[step.rule]) for step in repair.steps
            ),
            moves_string=any(text == old[1] for _, text in strings for old in self._before if old not in rules),
            new_rules=len(new),
            family_sizes=sum(math.log1p(len(self._known.get(family, ()))) for family, _ in new),
            accepted_share=math.sqrt(max(shares, default=0)),
            accepted=any(yes for yes, _ in counts),
            refuted=max((math.log1p(no) for yes, no in counts if not yes), default=0),
            old_rule_for_new_words=self._novelty * (len(new) < len(strings)),
        )


def pooled(by_entry: Mapping[int, Guesses]) -> dict[int, dict[Tree, float]]:
    """Each entry's chances keep their sum, and move towards the mean of the entries with the same subject."""
    sums: dict[Hashable, float] = defaultdict(float)
    for number, (subject, listed) in by_entry.items():
        for guess in listed:
            sums[subject or number, guess.change] += guess.chance
    chances = {}
    for number, (subject, listed) in by_entry.items():
        mixed = {
            tree: chance ** (1 - POOLED_SHARE) * sums[subject or number, change] ** POOLED_SHARE
            for tree, change, chance in listed
        }
        scale = sum(guess.chance for guess in listed) / (sum(mixed.values()) or 1)
        chances[number] = {tree: scale * value for tree, value in mixed.items()}
    return chances


@lru_cache(maxsize=1 << 14)
def _pieces(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _among(piece: str, forms: Sequence[str]) -> bool:
    return any(_spells(piece, form) for form in forms)


def _spells(piece: str, form: str) -> bool:
    """Whether they are one word, but for its ending."""
    if form.startswith(piece):
        return len(form) - len(piece) <= LONGEST_ENDING
    return piece.startswith(form[:-1]) and abs(len(form) - len(piece)) <= 1
