"""`smtfb learn` for the chart parser: grow its rules, names and lexicon, move its guide, and fit its confidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from smtfb._ext.guide import STORED
from smtfb.learning.counterfactual.lesson import Backend, Defaults, Lesson
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.counterfactual.settings import LearnSettings
from smtfb.learning.loop import Validation
from smtfb.progress import log
from smtfb.semantic.feedback.breadth import is_narrow, with_news
from smtfb.semantic.feedback.cases import Case, Target, distinct_pairs, read_cases
from smtfb.semantic.feedback.exam import exam_for
from smtfb.semantic.feedback.noise import Noise
from smtfb.semantic.feedback.policy import GuidePolicy, Rates, with_guide
from smtfb.semantic.feedback.pupil import Pupil
from smtfb.semantic.feedback.targets import Inquiry
from smtfb.semantic.parser import Parser
from smtfb.semantic.parsing.growth import Grown, grow
from smtfb.semantic.parsing.parts import Parts, save_parser
from smtfb.semantic.parsing.ranking import UNTRAINED
from smtfb.semantic.parsing.settings import ParserSettings
from smtfb.training.folder import copy_model

ALGORITHMS = ("statements", "b2s", "dpm", "dpm+r", "dpm+osl", "dpm+t", "dpm+t+osl", "ips", "ips+r")
EPOCHS, PATIENCE = 6, 2
BATCH = 32
"""Slopes are worked out once a batch, and the guide moves after each entry. A large batch would use stale ones."""
RATE, REWEIGHTED_RATE = 0.1, 0.003
"""An estimator that reweights is at its best once the wrong logged parses are far less likely than a few right ones,
however unlikely all are. At the usual rate it gets there within an epoch."""
LEAST_OLD_SHARE = 0.3
"""Of the weights that a parser had, in those that it has after a log."""
MOST_SLIPS = 0.01


def learn(parser: Parser, lesson: Lesson, folder: Path) -> None:
    settings = lesson.settings
    cases = read_cases(parser, lesson.logbook)
    lesson = _with_corrections(parser, lesson, cases)
    exam, training = exam_for(parser, lesson), _among(cases, lesson.training)
    if narrow := is_narrow(parser.parts, (case.words for case in training.values())):
        log.info("the log has only some kinds of question, so the parser changes only where it is wrong or unsure")
    grown, sets = prepare(parser.parts, training, repair=settings.algo == "statements", narrow=narrow)
    by_entry = {number: (cases[number].words, targets) for number, targets in sets.items()}
    policy = GuidePolicy(grown, by_entry, _rates(settings, narrow=narrow), settings.seed)
    start = Pupil(parser.parts, dict(parser.weights), parser.settings.chart_templates)
    weights = blended(start.weights, parser.parts, grown.parts)

    def taught(learnt: Mapping[str, Any]) -> Pupil:
        if not learnt:
            return start
        return Pupil(with_guide(grown.parts, learnt["guide"].view(STORED)), weights, start.templates)

    validation = Validation(exam.name, lambda learnt: taught(learnt).score(exam))
    learnt, history = lesson.teach(policy, validation, Defaults(EPOCHS, PATIENCE, BATCH))
    if learnt:
        pupil = taught(learnt)
        parts = pupil.parts
        if lesson.dev or (_among(cases, lesson.held_out) and not narrow and not _has_slips(parser, training.values())):
            parts = replace(parts, calibration=pupil.calibration(exam, settings.seed))
        save_parser(folder, parts, weights, parser.manifest.after(lesson.run))
    else:
        copy_model(parser.folder, folder, start.weights, lesson.run)
    history.save(folder)


def _rates(settings: LearnSettings, *, narrow: bool) -> Rates:
    rate = settings.learning_rate or (REWEIGHTED_RATE if settings.estimator.reweighted else RATE)
    # In a narrow log, dropout would spread what is already right to the features that all questions share.
    return Rates(rate, rate, 0 if narrow else ParserSettings.dropout, ParserSettings.damping)


def prepare(
    parts: Parts, cases: Mapping[int, Case], *, repair: bool, narrow: bool = False
) -> tuple[Grown, dict[int, Sequence[Target]]]:
    """The grown parts, and the set of parses that each entry stands for."""
    confirmed = [(case.words, case.logged) for case in cases.values() if case.judged.confirmed]
    grown = grow(Grown(parts, {}), *distinct_pairs(with_news(parts, confirmed) if narrow else confirmed))
    sets: dict[int, Sequence[Target]] = {number: [case.logged] for number, case in cases.items()}
    if repair:
        sets = Inquiry(grown, cases).targets()
        best = ((cases[number].words, targets[0]) for number, targets in sets.items() if targets)
        likely = [(words, target) for words, target in best if words.text not in grown.steps]
        grown = grow(grown, *distinct_pairs(with_news(parts, likely) if narrow else likely))
    rules = len(grown.parts.automaton.fragments) - len(parts.automaton.fragments)
    log.info("%s of %s parses are confirmed; %s new rules", *(f"{n:,}" for n in (len(confirmed), len(cases), rules)))
    return grown, sets


def blended(weights: Mapping[str, float], before: Parts, after: Parts) -> dict[str, float]:
    """The weights made up for what the guide lacked. They give way to it by the log's share of all words seen."""
    old, new = (parts.analyser.gazetteer.usage.outside.total() for parts in (before, after))
    share = max(LEAST_OLD_SHARE, old / max(1, new))
    mixed = {
        name: share * weights.get(name, 0) + (1 - share) * UNTRAINED.get(name, 0) for name in {**weights, **UNTRAINED}
    }
    return {name: round(weight, 5) for name, weight in mixed.items()}


def _has_slips(parser: Parser, cases: Iterable[Case]) -> bool:
    """A confidence that is fitted to verdicts with slips is too low."""
    noise = Noise()
    for judged in (case.judged for case in cases):
        for claim in judged.scheme(parser.language, judged.tree):
            if claim.kind and claim.claim in judged.verdicts:
                noise.count(claim.kind, judged.verdicts[claim.claim])
    return noise.rate() > MOST_SLIPS


def _among(cases: Mapping[int, Case], entries: Numbers) -> dict[int, Case]:
    return {number: cases[number] for number in entries.tolist() if number in cases}


def _with_corrections(parser: Parser, lesson: Lesson, cases: Mapping[int, Case]) -> Lesson:
    """A right parse that the parser cannot make is too valuable to hold out."""

    def is_correction(case: Case) -> bool:
        if not case.judged.confirmed:
            return False
        return not len(parser.force(parser.prepare(case.judged.question), " ".join(case.logged.tokens), parser.weights))

    sources = lesson.logbook.sources
    wanted = [sources[n] for n in lesson.held_out.tolist() if n in cases and is_correction(cases[n])]
    moved = np.isin(sources[lesson.held_out], wanted)
    return replace(
        lesson, training=np.union1d(lesson.training, lesson.held_out[moved]), held_out=lesson.held_out[~moved]
    )


BACKEND = Backend(learn, ALGORITHMS, lambda *_: "statements")
