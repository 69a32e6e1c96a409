"""For each entry of a log, the set of parses that learning from statements makes likelier."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from smtfb.progress import log, track
from smtfb.semantic.feedback.cases import Case, Target, target_of
from smtfb.semantic.feedback.evidence import Evidence
from smtfb.semantic.feedback.noise import Noise
from smtfb.semantic.feedback.plausibility import Assessor, pooled
from smtfb.semantic.feedback.repairs import Repairer, Written
from smtfb.semantic.feedback.verdicts import Claim, Judged, as_whole
from smtfb.semantic.parsing.growth import Grown
from smtfb.semantic.trees import Tree

SURE = math.log(0.95)
"""The parser is sure of a statement whose steps have this log probability."""
LEAST_WEIGHT = 0.05
LEAST_RIVAL = 0.3
"""A repair other than the best needs this chance. Doubtful rivals blur what the entries have in common."""
LATEST = 20
"""So many entries with the same question are taken into account."""


class _Rejection(NamedTuple):
    claim: Claim
    kind: Hashable
    """As the noise is counted."""


class Inquiry:
    """Reads the whole log first, since what one entry's No means depends on the others."""

    def __init__(self, grown: Grown, cases: Mapping[int, Case]) -> None:
        parts = grown.parts
        self._cases, self._language, self._repairer = cases, parts.language, Repairer(parts)
        self._evidence, noise = Evidence(), Noise()
        self._by_question: dict[str, deque[Case]] = defaultdict(lambda: deque(maxlen=LATEST))
        self._steps: dict[int, Sequence[Written]] = {}
        """Of the logged parses that something was rejected in."""
        self._rejections: dict[int, list[_Rejection]] = {}
        for number, case in track(cases.items(), "weighing the verdicts", len(cases)):
            self._by_question[case.words.text].append(case)
            steps = self._repairer.logged_steps(case, grown.analyse(case.words))
            if rejections := self._count(case, steps, noise):
                self._steps[number], self._rejections[number] = steps, rejections
        self._beliefs = noise.beliefs()
        if rate := noise.rate():
            log.info("about %.1f%% of the verdicts seem to be slips", 100 * rate)

    def _count(self, case: Case, steps: Sequence[Written], noise: Noise) -> list[_Rejection]:
        verdicts, rejections = case.judged.verdicts, []
        tokens: dict[bool, set[int]] = {True: set(), False: set()}
        for claim in case.judged.scheme(self._language, case.judged.tree):
            if (right := verdicts.get(claim.claim)) is not None:
                tokens[right].update(claim.tokens)
                kind = claim.kind, sum(step.score for step in steps if step.tokens[-1] in claim.tokens) > SURE
                if claim.kind:
                    noise.count(kind, right)
                if not right:
                    rejections.append(_Rejection(claim, kind))
        self._evidence.count(case.words, steps, tokens[True], tokens[False])
        return rejections

    def targets(self) -> dict[int, Sequence[Target]]:
        """Heaviest first. What their weights lack of 1 is the chance that the right parse is none of them."""
        sets = {number: self._settled(number) for number in self._cases}
        unsettled = [number for number, targets in sets.items() if targets is None]
        chances = pooled({n: self.assessor(n).guesses() for n in track(unsettled, "repairing", len(unsettled))})
        return {n: self._repaired(n, chances[n]) if targets is None else targets for n, targets in sets.items()}

    def _settled(self, number: int) -> list[Target] | None:
        """None if the entry needs repairs."""
        case = self._cases[number]
        if number not in self._rejections:
            return [case.logged._replace(weight=case.judged.reward)] if case.judged.reward else []
        for other in reversed(self._by_question[case.words.text]):
            if other.judged.confirmed and case.judged.agrees(self._language, other.logged.tree):
                return [other.logged]
            if case.judged.scheme is as_whole and other.logged == case.logged and other.judged.scheme is not as_whole:
                return []  # That entry says more.
        slip = self._slip(number)
        return [case.logged._replace(weight=slip)] if slip > 1 - LEAST_WEIGHT else None

    def _slip(self, number: int) -> float:
        """The chance that a rejected parse is right after all."""
        return math.prod(1 - self._beliefs.get(each.kind, 1) for each in self._rejections[number])

    def _repaired(self, number: int, chances: Mapping[Tree, float]) -> list[Target]:
        """The best repair is kept however doubtful it is, since a No must move the parser somewhere.

        In a short log it weighs more, because no other entry will say the same.
        """
        least = max(LEAST_WEIGHT, len(self._cases) ** -0.5)
        slip, best = self._slip(number), max(chances.values(), default=0)
        found = [self._cases[number].logged._replace(weight=slip)] if slip >= LEAST_WEIGHT else []
        for tree, chance in chances.items():
            if chance >= min(best, LEAST_RIVAL):
                found.append(target_of(self._language, tree, max(least, (1 - slip) * chance)))
        return sorted(found, key=lambda target: -target.weight)

    def assessor(self, number: int) -> Assessor:
        """A No that is likelier to be a slip than not is passed over, unless there is no better one."""
        case, rejections = self._cases[number], self._rejections[number]
        beliefs = [self._beliefs.get(each.kind, 1) for each in rejections]
        believed = [each.claim for each, b in zip(rejections, beliefs, strict=True) if b >= min(0.5, max(beliefs))]
        doubted = {each.claim.claim for each in rejections}.difference(claim.claim for claim in believed)
        verdicts = self._verdicts_on(case.words.text, case.judged) | dict(case.judged.verdicts)
        judged = case.judged._replace(verdicts={claim: verdicts[claim] for claim in verdicts if claim not in doubted})
        wrong = {token for claim in believed for token in claim.tokens}
        repairs = self._repairer.repairs(case._replace(judged=judged), self._steps[number], wrong)
        return Assessor(repairs, self._evidence, self._repairer.known)

    def _verdicts_on(self, question: str, judged: Judged) -> dict[str, bool]:
        """The majority's, over the latest entries with this question."""
        votes: Counter[str] = Counter()
        for other in self._by_question[question]:
            if other.judged.scheme is judged.scheme:
                votes.update({claim: 1 if right else -1 for claim, right in other.judged.verdicts.items()})
        return {claim: lead > 0 for claim, lead in votes.items() if lead}
