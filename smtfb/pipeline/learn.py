"""`smtfb.learn`."""

from collections.abc import Mapping
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from smtfb.decoding.results import Scored
from smtfb.errors import InputError
from smtfb.learning.counterfactual.lesson import SPECIAL_OPTIONS, Backend, Lesson
from smtfb.learning.counterfactual.logbook import Logbook, Numbers
from smtfb.learning.counterfactual.settings import ESTIMATORS, LearnSettings
from smtfb.learning.logs.entries import RewardRange
from smtfb.learning.logs.reading import Log, LogOrSource, as_log
from smtfb.learning.loop import Observer
from smtfb.parallel import ClusterAddress
from smtfb.pipeline.inputs import Texts, each_text, examples_digest, paths_among, read_examples
from smtfb.pipeline.load import ModelOrPath, opened, opened_like, refuse_combined
from smtfb.progress import log as report
from smtfb.storage.outputs import check_output, whole_output
from smtfb.text.lines import StrPath, Text
from smtfb.training.model import Model

_BACKENDS = {
    "neural": "smtfb.neural.logged",
    "parser": "smtfb.semantic.feedback.backend",
    "translator": "smtfb.learning.counterfactual.translation",
}
"""For each backend, or else each kind of chart model, the module whose `BACKEND` teaches it."""
LEAST_HELD_OUT = 20
"""Fewer held-out entries than this say nothing about an epoch."""


def learn(
    model: ModelOrPath,
    *,
    log: LogOrSource,
    output: StrPath,
    algo: str | None = None,
    columns: Mapping[str, str] | None = None,
    reward_range: RewardRange | None = None,
    dev_source: Text | None = None,
    dev_reference: Texts | None = None,
    work_dir: StrPath | None = None,
    regressor: Any = None,
    stand_ins: Mapping[str, ModelOrPath] | None = None,
    on_epoch: Observer | None = None,
    force: bool = False,
    jobs: int | None = None,
    cluster: ClusterAddress = None,
    **settings: Any,
) -> Model[Scored]:
    """Improve a model from a log of rated outputs, write the result to the new folder `output`, and open it.

    `settings` are the fields of `LearnSettings`. A translator also takes a `work_dir` that keeps its forests for later
    runs; any scikit-learn `regressor` as its reward model; and `stand_ins`, by the log's `system`, which decode those
    entries for a model that has seen their references. The same call resumes a run that was interrupted.
    """
    model, entries = opened(model), as_log(log, columns=columns, reward_range=reward_range)
    refuse_combined(model)
    backend: Backend = import_module(_BACKENDS.get(model.manifest.backend) or _BACKENDS[model.manifest.kind]).BACKEND
    special = {"work_dir": work_dir, "regressor": regressor, "stand_ins": stand_ins, "cluster": cluster}
    _check_options({**settings, **special}, backend, model.manifest.kind)
    others = {system: opened(other, model.manifest.kind) for system, other in (stand_ins or {}).items()}
    dev_references = each_text(dev_reference)
    inputs = list(paths_among(model, *others.values(), entries.path, dev_source, *dev_references))
    check_output(output, force=force, inputs=inputs)
    if (dev_source is None) != (not dev_references):
        raise InputError("give both --dev-source and --dev-reference, or neither")
    dev = None if dev_source is None else read_examples(model, dev_source, dev_references, None)
    logbook = open_logbook(entries, Path(work_dir or output))
    chosen = LearnSettings(algo or backend.default(model, logbook, settings.get("policy_over")), **settings)
    _check_algorithm(chosen.algo, backend, logbook, model.manifest.kind)
    run = {
        **asdict(chosen),
        **model.options.search,
        "log": logbook.digest,
        "dev examples": dev and examples_digest(dev.examples),
        "model": model.digest,
        "stand-ins": {system: other.digest for system, other in others.items()},
        "regressor": None if regressor is None else repr(regressor),
    }
    with whole_output(output, force=force, inputs=inputs, key=run) as work, model.workers(jobs, cluster) as workers:
        kept = None if work_dir is None else Path(work_dir).absolute()
        parts = _split(logbook, chosen, has_dev=bool(dev))
        lesson = Lesson(logbook, chosen, *parts, dev, work.checkpoints, run, workers, on_epoch, kept, regressor, others)
        backend.learn(model, lesson, work.result)
    return opened_like(model, output)


def open_logbook(entries: Log, near: Path | None = None) -> Logbook:
    """Its texts go on the disk of `near`, because the system's temporary folder may be in memory."""
    folder = near and next(parent for parent in near.absolute().parents if parent.is_dir())
    with TemporaryFile(dir=folder) as spool:
        return Logbook(entries, entries.name, spool)


def _split(logbook: Logbook, settings: LearnSettings, *, has_dev: bool) -> tuple[Numbers, Numbers]:
    training, held_out = logbook.split(0 if has_dev else settings.held_out, settings.seed)
    if len(held_out) < LEAST_HELD_OUT or not len(training):
        training, held_out = logbook.split(0, settings.seed)
    if len(held_out):
        report.info("no dev set: holding out %d of %d entries to pick the epoch", len(held_out), len(logbook))
    return training, held_out


def _check_options(given: Mapping[str, Any], backend: Backend, kind: str) -> None:
    for name in SPECIAL_OPTIONS:
        default = getattr(LearnSettings, name, None)
        if name not in backend.options and given.get(name, default) != default:
            raise InputError(
                f"--{name.replace('_', '-')} is for translators, and does nothing for a {kind}; leave it out"
            )


def _check_algorithm(algo: str, backend: Backend, logbook: Logbook, kind: str) -> None:
    if algo not in backend.algorithms:
        raise InputError(f"--algo {algo} does not suit a {kind}; choose from {', '.join(backend.algorithms)}")
    if ESTIMATORS[algo].propensities and logbook.log_propensities is None:
        raise InputError(
            f"--algo {algo} needs propensities, and {logbook.name} has none; "
            "dpm, dpm+r, dc and cdc learn from a deterministic log"
        )
