"""What `learning_from_logs.py` measures."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import domain_logs as logs
import smtfb
from domain_shift import Task
from recipe import remembered
from smtfb.decoding.forests import kbest, prune
from smtfb.learning.counterfactual.appraisal import appraise
from smtfb.learning.counterfactual.candidates import UNREACHED, Columns
from smtfb.learning.counterfactual.listing import Listing
from smtfb.learning.counterfactual.reward_model import INPUTS, RewardModel
from smtfb.learning.counterfactual.survey import survey
from smtfb.learning.logs.definition import definition_of
from smtfb.learning.logs.ratings import bleu_rewards
from smtfb.learning.metrics import METRICS
from smtfb.learning.policy import softmax
from smtfb.parallel import Workers, ordered_map
from smtfb.pipeline.learn import open_logbook
from smtfb.storage.outputs import digest

LOGS, ENTRIES = 5, 10_000
SIZES = (500, 2000, 8000, 10**9)


def test_scores(task: Task, models: Mapping[str, Path]) -> dict[str, dict[str, float]]:
    """Full decoding of the test set. The p-values are against the first model."""
    (sources, references), model = task.texts("test"), logs.opened(task.baseline)
    weights = {name: smtfb.load(path).weights for name, path in models.items()}
    files = {
        name: task.folder / f"test-{digest(map(repr, sorted(own.items())))[:12]}.json" for name, own in weights.items()
    }
    missing = {file: weights[name] for name, file in files.items() if not file.exists()}

    def outputs(source: str) -> list[str]:
        prepared = model.prepare(source)
        return [
            model.write(prepared, model.derive(prepared, own, 1), 0) if prepared.words else ""
            for own in missing.values()
        ]

    for file, lines in zip(
        missing, zip(*ordered_map(outputs, sources * bool(missing), task.jobs), strict=True), strict=True
    ):
        remembered(file, lambda lines=lines: lines)
    distinct = list(dict.fromkeys(files.values()))
    texts = [remembered(file, list) for file in distinct]
    scores = smtfb.score(texts, [references], tokenized=task.domain == "ted", resamples=1, trials=2000)
    found = [{"bleu": s.score, "p": s.p_value or 1, "ratio": s.details["length_ratio"]} for s in scores]
    return {name: dict(found[distinct.index(file)]) for name, file in files.items()}


def reward_model_errors(task: Task) -> list[list[object]]:
    """With the share of logged outputs that were recovered from their text."""
    model, workers, rows = logs.opened(task.baseline), Workers(task.jobs), []
    columns, definition = Columns(model.dense_features), definition_of(model)
    for kind, variants in (
        ("deterministic", [*((inputs, True) for inputs in INPUTS), ("contrasts", False)]),
        ("stochastic", [("contrasts", True)]),
    ):
        logbook, folder = open_logbook(smtfb.Log(getattr(logs, kind)(task))), logs.store_of(task).folder
        tables = Listing(model.weights, definition, columns).tables(logs.decoded_shards(task, logbook), folder, workers)
        entries, reached = np.arange(len(logbook)), sum((table.load().logged != UNREACHED).sum() for table in tables)
        for inputs, cross_fitted in variants:
            fitted = RewardModel(logbook, tables, entries, workers, inputs=inputs, cross_fitted=cross_fitted)
            micro, macro, control = fitted.errors
            figures = [f"{figure:.2f}" for figure in (100 * micro, 100 * macro, control)]
            rows.append([task.name, kind, inputs, cross_fitted, *figures, f"{reached:,} of {len(logbook):,}"])
    return rows


def estimates(task: Task) -> list[list[object]]:
    """The baseline logs, and the oracle is valued. Each source is decoded once, for the truth and all five logs."""
    drawn = [list(logs.read(logs.stochastic(task, seed, ENTRIES))) for seed in range(1, LOGS + 1)]
    blind = task.blind_to({entry["id"] - 1 for entry in drawn[0]}, "valued")
    target = smtfb.load(blind, weights=dict(smtfb.load(task.oracle).weights.items()))
    logbook, parts = open_logbook(smtfb.Log(list(chain(*drawn)))), np.split(np.arange(LOGS * ENTRIES), LOGS)
    earned, rows = _watch_rewards(target, drawn[0], task.texts("train")[1]), []
    with TemporaryDirectory(dir=task.folder) as folder:
        workers = Workers(task.jobs)
        found = survey(target, logbook, definition_of(target), Path(folder), workers)
        for best, truth in zip((False, True), np.sum(earned, axis=0) / ENTRIES, strict=True):
            evidence = [found.evidence(part, best=best, regressor=None, seed=1, workers=workers) for part in parts]
            sources = logbook.sources[parts[0]]
            appraisals = [appraise(own, sources, clip=None, resamples=200, seed=1) for own in evidence]
            misses = {"the log's mean": [a.log_mean.value - truth for a in appraisals]}
            misses |= {name: [a.estimates[name].value - truth for a in appraisals] for name in appraisals[0].estimates}
            cells = [f"{100 * np.mean(own):+.2f} ± {100 * np.std(own, ddof=1):.2f}" for own in misses.values()]
            size, weight = np.mean([(a.effective_sample_size, a.mean_weight) for a in appraisals], axis=0)
            cells += [f"{100 * max(map(abs, misses[appraisals[0].preferred])):.2f}", f"{size:.0f}", f"{weight:.2f}"]
            rows.append(["best" if best else "sampling", f"{100 * truth:.2f}", *cells])
    return [["policy", "truth", *misses, "worst miss of the preferred", "effective size", "mean weight"], *rows]


def _watch_rewards(model: Any, entries: list[dict[str, Any]], references: list[str]) -> list[tuple[float, float]]:
    """As the model decodes the entries' sources, the list fills with what its samples and its best outputs earn."""
    decode, alpha, earned, wanted = model.decode, definition_of(model).alpha, [], defaultdict(list)
    for entry in entries:
        wanted[" ".join(entry["source"].split())].append(model.read_output(references[entry["id"] - 1]))

    def watched(source: str, *arguments: Any, **settings: Any) -> Any:
        listed = (result := decode(source, *arguments, **settings)).hypotheses
        for reference in wanted[" ".join(source.split())] if listed else ():
            rewards = bleu_rewards([h.derivations.output(h.index) for h in listed], [reference])
            earned.append((softmax(alpha * np.array([h.score for h in listed])) @ rewards, rewards[0]))
        return result

    model.decode = watched
    return earned


def pruning_losses(task: Task, models: Mapping[str, Path]) -> list[list[object]]:
    baseline: Any = smtfb.load(task.baseline)
    weights = [smtfb.load(path).weights for path in models.values()]

    def measured(pair: tuple[str, str]) -> tuple[list[int], list[list[Any]]]:
        prepared, reference = baseline.prepare(pair[0]), [baseline.read_output(pair[1])]
        whole = baseline.decoder.forest(prepared.chart, baseline.weights, 0)
        forests = [prune(whole, baseline.weights, size) for size in SIZES]
        found = [[kbest(forest, own, 1) for own in weights] for forest in forests]
        found.append([baseline.derive(prepared, own, 1) for own in weights])
        rows = [[METRICS["bleu"].statistics(best.outputs() or [""], reference) for best in row] for row in found]
        return [forest.edge_count for forest in forests], rows

    edges, rows = zip(*ordered_map(measured, zip(*task.texts("dev"), strict=True), task.jobs), strict=True)
    names = [*(f"pruned to {size:,}" for size in SIZES[:-1]), "unpruned", "a new search"]
    sizes = [*(f"{size:,.0f}" for size in np.mean(edges, axis=0)), ""]
    scores = [[f"{100 * METRICS['bleu'].score(sums):.2f}" for sums in row] for row in np.sum(rows, axis=0)]
    return [[name, size, *row] for name, size, row in zip(names, sizes, scores, strict=True)]
