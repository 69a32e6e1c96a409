"""`smtfb.estimate`."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from smtfb.errors import InputError, excerpt
from smtfb.learning.counterfactual.appraisal import Appraisal, Interval, appraise
from smtfb.learning.counterfactual.logbook import System
from smtfb.learning.counterfactual.reward_model import check_regressor
from smtfb.learning.counterfactual.settings import MOST_RESAMPLES, RESAMPLES, VALUED_POLICIES
from smtfb.learning.counterfactual.survey import survey
from smtfb.learning.logs.definition import PolicyDefinition, definition_of
from smtfb.learning.logs.entries import RewardRange
from smtfb.learning.logs.reading import LogOrSource, as_log
from smtfb.parallel import Workers
from smtfb.pipeline.learn import open_logbook
from smtfb.pipeline.load import ModelOrPath, opened
from smtfb.text.lines import StrPath


@dataclass(frozen=True)
class Estimate(Appraisal):
    """Values are mean rewards, from 0 to 1."""

    definition: PolicyDefinition | None
    """Of the sampling policy that is valued; None for the one that gives its best output."""
    entries: int
    outside_share: float
    """Of the logged outputs, those that the policy never gives."""
    unreachable_share: float
    """Those that the model cannot produce at all."""
    systems: list[System]
    learnt_from_log: bool

    def doubts(self) -> list[str]:
        fitted = "the model has learnt from these ratings, so they flatter it; use entries that `learn` has not seen"
        return [*super().doubts(), *[fitted] * self.learnt_from_log]

    def as_object(self) -> dict[str, Any]:
        """For JSON."""
        fields = {name: _plain(value) for name, value in vars(self).items()}
        policy = {"policy": "sampling" if self.definition else "best"}
        return policy | fields | {"doubts": self.doubts(), "conclusive": not self.doubts()}


def estimate(
    model: ModelOrPath,
    *,
    log: LogOrSource,
    policy: str = "sampling",
    columns: Mapping[str, str] | None = None,
    reward_range: RewardRange | None = None,
    policy_over: str | None = None,
    policy_size: int | None = None,
    alpha: float | None = None,
    clip: float | None = None,
    resamples: int = RESAMPLES,
    regressor: Any = None,
    work_dir: StrPath | None = None,
    seed: int = 1,
    jobs: int | None = None,
) -> Estimate:
    """The mean reward that a model would earn, sampling or giving its `best` output, from a log with propensities."""
    _check(policy, clip, resamples)
    check_regressor(regressor)
    model, entries = opened(model), as_log(log, columns=columns, reward_range=reward_range)
    definition, best = definition_of(model, over=policy_over, k=policy_size, alpha=alpha), policy == "best"
    if work_dir is not None:
        Path(work_dir).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="smtfb-estimate-", dir=work_dir) as folder:
        logbook = open_logbook(entries, Path(folder, "log"))
        if logbook.log_propensities is None:
            command = "translate" if model.manifest.kind == "translator" else "parse"
            raise InputError(
                f"{logbook.name} has no propensities, and a deterministic log cannot value another policy; its own "
                f"mean reward is {logbook.rewards.mean():.4f}. Collect one with `smtfb {command} "
                f"{shlex.quote(model.folder.name)} --sample --log LOG`, or from references with "
                "`smtfb log simulate --policy stochastic`"
            )
        logbook.check_form(model)
        surveyed, workers = PolicyDefinition(alpha=definition.alpha) if best else definition, Workers(jobs)
        found = survey(model, logbook, surveyed, Path(folder), workers)
        evidence = found.evidence(np.arange(len(logbook)), best=best, regressor=regressor, seed=seed, workers=workers)
    return Estimate(
        **vars(appraise(evidence, logbook.sources, clip=clip, resamples=resamples, seed=seed)),
        definition=None if best else definition,
        entries=len(logbook),
        outside_share=float(np.mean(found.probabilities == 0)),
        unreachable_share=float(np.mean(~found.reachable)),
        systems=logbook.by_system(found.reachable),
        learnt_from_log=any(run.get("log") == logbook.digest for run in model.manifest.tuning),
    )


def _check(policy: str, clip: float | None, resamples: int) -> None:
    if policy not in VALUED_POLICIES:
        raise InputError(f"--policy takes {' or '.join(VALUED_POLICIES)}, not {excerpt(str(policy))}")
    if clip is not None and not 1 <= clip < 1e100:
        raise InputError(f"--clip is the largest weight, and at least 1, not {clip}")
    if not 1 <= resamples <= MOST_RESAMPLES:
        raise InputError(f"--resamples must be from 1 to {MOST_RESAMPLES:,}, not {resamples}")


def _plain(value: object) -> object:
    if isinstance(value, Interval | System):
        return value._asdict()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return asdict(value) if isinstance(value, PolicyDefinition) else value
