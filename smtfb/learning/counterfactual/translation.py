"""How a translator learns from a log (Lawrence 2018, chapter 7)."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from smtfb.errors import InputError
from smtfb.learning.counterfactual.bandit_to_supervised import bandit_to_supervised
from smtfb.learning.counterfactual.forest_store import ForestStore
from smtfb.learning.counterfactual.lesson import SPECIAL_OPTIONS, Backend, Defaults, Lesson
from smtfb.learning.counterfactual.linear_policy import LinearPolicy
from smtfb.learning.counterfactual.listing import map_tables
from smtfb.learning.counterfactual.logbook import Logbook
from smtfb.learning.counterfactual.redecoding import Redecoding
from smtfb.learning.counterfactual.reward_model import check_regressor
from smtfb.learning.counterfactual.settings import ESTIMATORS
from smtfb.learning.counterfactual.shards import Shard, shards_of
from smtfb.learning.counterfactual.validation import dev_bleu, estimated_gain
from smtfb.learning.history import History
from smtfb.learning.logs.definition import POLICY, PolicyDefinition, definition_of
from smtfb.progress import log
from smtfb.training.chart_model import ChartModel
from smtfb.training.folder import copy_model

EPOCHS, PATIENCE = 12, 5
MOST_BATCHES = 20
"""In a pass, since each one scores the whole log."""


def learn(model: ChartModel[Any], lesson: Lesson, folder: Path) -> None:
    settings = lesson.settings
    definition = definition_of(model, over=settings.policy_over, k=settings.policy_size, alpha=settings.alpha)
    _check(lesson, definition)
    lesson.logbook.check_form(model)
    if settings.features == "sparse":
        model = model.with_options(sparse=True)
    stand_ins = {system: other.with_options(sparse=model.sparse) for system, other in lesson.stand_ins.items()}
    edges = definition.k if definition.over == "forest" else settings.forest_edges
    forests = lesson.work_dir or lesson.checkpoints / "forests"
    store = ForestStore(forests, edges, model.weights, lesson.workers)
    shards = shards_of(lesson.logbook, model, stand_ins)
    with nullcontext() if lesson.work_dir else lesson.workers.own_copies(forests):
        if settings.algo == "b2s":
            weights, history = bandit_to_supervised(model, lesson, shards, store)
        else:
            weights, history = _follow_estimator(model, lesson, shards, definition, store)
    copy_model(model.folder, folder, weights, {**lesson.run, POLICY: definition.as_object()})
    history.save(folder)


def _follow_estimator(
    model: ChartModel[Any], lesson: Lesson, shards: list[Shard], definition: PolicyDefinition, store: ForestStore
) -> tuple[dict[str, float], History]:
    log.info("the policy is a softmax over %s", definition)
    redecoding = Redecoding(model, lesson, shards, definition, store)
    policy = LinearPolicy(redecoding, lesson)
    _report(policy, redecoding, lesson)
    if lesson.dev:
        validation = dev_bleu(model, lesson.dev.examples, lambda: redecoding.store)
    else:
        validation = estimated_gain(policy, lesson, policy.steps.freedom)
    weights, history = lesson.teach(policy, validation, Defaults(EPOCHS, PATIENCE, len(lesson.logbook), converges=True))
    redecoding.clean_up()
    if not (lesson.dev or history.best_epoch):
        log.warning("the log shows no gain beyond chance; a longer log, or a dev set, may find one")
    return weights, history


def _check(lesson: Lesson, definition: PolicyDefinition) -> None:
    settings = lesson.settings
    check_regressor(lesson.regressor)
    if definition.over == "forest" and settings.estimator.control:
        raise InputError(
            f"--algo {settings.algo} needs a reward for each output, which a forest cannot sum; "
            "choose dpm+r or ips+r, or --policy-over strings"
        )
    if settings.batch_size and settings.batch_size * MOST_BATCHES < len(lesson.training):
        least = -(-len(lesson.training) // MOST_BATCHES)
        raise InputError(f"a translator takes at most {MOST_BATCHES} batches a pass; raise --batch-size to {least}")


def _report(policy: LinearPolicy, redecoding: Redecoding, lesson: Lesson) -> None:
    logbook = lesson.logbook
    for system in logbook.by_system(np.isfinite(policy.score(np.arange(len(logbook))).log_probabilities)):
        log.info("%s", system)
    if refused := sum(map_tables(lesson.workers, lambda table: int(table.load().undecoded.sum()), redecoding.tables)):
        log.warning("%s: skipped %d sources that are past --max-length", logbook.name, refused)
    if redecoding.reward_model and (errors := redecoding.reward_model.errors):
        log.info("the reward model misses a rating by %.4f on average, and their mean by %.4f; c = %.2f", *errors)


def _default_algorithm(model: ChartModel[Any], logbook: Logbook, policy_over: str | None) -> str:
    listed = definition_of(model, over=policy_over).over != "forest"
    if logbook.log_propensities is None:
        return "cdc" if listed else "dpm+r"
    return "cdr" if listed else "ips+r"


BACKEND = Backend(
    learn,
    tuple(name for name, estimator in ESTIMATORS.items() if estimator.likelihood in (None, "outputs")),
    _default_algorithm,
    SPECIAL_OPTIONS,
)
