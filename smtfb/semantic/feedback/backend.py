"""`smtfb learn` for the chart parser: grow its rules, names and lexicon, move its guide, and fit its confidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from smtfb._ext.guide import STORED
from smtfb.decoding.weights import write_weights
from smtfb.errors import InputError
from smtfb.learning.counterfactual.lesson import Backend, Defaults, Lesson
from smtfb.learning.counterfactual.logbook import Numbers
from smtfb.learning.loop import Validation
from smtfb.progress import log
from smtfb.semantic.feedback.breadth import is_narrow, with_news
from smtfb.semantic.feedback.cases import Case, Target, distinct_pairs, read_cases
from smtfb.semantic.feedback.exam import Exam
from smtfb.semantic.feedback.noise import Noise
from smtfb.semantic.feedback.policy import GuidePolicy, Steps, with_guide
from smtfb.semantic.feedback.targets import Inquiry
from smtfb.semantic.parser import Parser
from smtfb.semantic.parsing.growth import Grown, grow
from smtfb.semantic.parsing.parts import Parts
from smtfb.semantic.parsing.ranking import UNTRAINED
from smtfb.training.folder import WEIGHTS, copy_model

ALGORITHMS = ("statements", "b2s", "dpm", "dpm+r", "dpm+osl", "dpm+t", "dpm+t+osl", "ips", "ips+r")
EPOCHS, PATIENCE = 6, 2
BATCH = 32
"""Slopes are worked out once a batch, and the guide moves after each entry. A large batch would use stale ones."""
LEAST_OLD_SHARE = 0.3
MOST_SLIPS = 0.01


def learn(parser: Parser, lesson: Lesson, folder: Path) -> None:
    settings = lesson.settings
    if settings.features is not None:
        raise InputError("a parser learns in its guide, which has all features; leave out --features")
    cases = read_cases(parser, lesson.logbook)
    lesson = _with_corrections(parser, lesson, cases)
    training, held_out = _among(cases, lesson.training), _among(cases, lesson.held_out)
    if narrow := is_narrow(parser.parts, (case.words for case in training.values())):
        log.info("the log has only some kinds of question, so the parser changes only where it is wrong or unsure")
    grown, sets = prepare(parser.parts, training, repair=settings.algo == "statements", narrow=narrow)
    steps = Steps() if settings.learning_rate is None else Steps(settings.learning_rate, settings.learning_rate)
    # Dropout would spread what is already right to the features that all questions share.
    steps = steps._replace(dropout=0) if narrow else steps
    policy = GuidePolicy(grown, {n: (cases[n].words, targets) for n, targets in sets.items()}, steps, settings.seed)
    old_weights = dict(parser.weights)
    weights = blended(old_weights, parser.parts, grown.parts)

    def taught(learnt: Mapping[str, Any]) -> tuple[Parts, Mapping[str, float]]:
        if not learnt:
            return parser.parts, old_weights
        return with_guide(grown.parts, learnt["guide"].view(STORED)), weights

    name, exam = _exam(parser, lesson, list(held_out.values()), list(training.values()))
    validation = Validation(name, lambda learnt: exam.score(*taught(learnt)))
    learnt, history = lesson.teach(policy, validation, Defaults(EPOCHS, PATIENCE, BATCH))
    if learnt:
        parts = taught(learnt)[0]
        if lesson.dev or (held_out and not narrow and not _has_slips(parser, training.values())):
            parts = replace(parts, calibration=exam.calibration(parts, weights, settings.seed))
        _write(parser, parts, weights, lesson.run, folder)
    else:
        copy_model(parser.folder, folder, old_weights, lesson.run)
    history.save(folder)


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


def _exam(parser: Parser, lesson: Lesson, held_out: Sequence[Case], training: Sequence[Case]) -> tuple[str, Exam]:
    if lesson.dev:
        return "dev exact match", Exam.of_dev_set(parser, lesson.dev)
    return ("held-out agreement" if held_out else "agreement"), Exam.of_log(parser, held_out or training)


def _write(parser: Parser, parts: Parts, weights: Mapping[str, float], run: Mapping[str, Any], folder: Path) -> None:
    folder.mkdir()
    parts.save(folder)
    write_weights(weights, folder / WEIGHTS)
    replace(parser.manifest, tuning=[*parser.manifest.tuning, run]).save(folder)


BACKEND = Backend(learn, ALGORITHMS, lambda _: "statements")
