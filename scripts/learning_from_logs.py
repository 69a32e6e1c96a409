"""Tables 7.3 to 7.5 of Lawrence (2018) and the learning curves: translators adapt to a domain from simulated logs."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import domain_logs as logs
import smtfb
from domain_measures import estimates, pruning_losses, reward_model_errors, test_scores
from domain_shift import Task
from recipe import lines, made, options, print_table, remembered, run
from smtfb.training.folder import HISTORY

TASKS = ("ted+lm", "news+lm", "ted", "news")
COMMENTARY = 5000
"""The first lines of the News log. Only they are from the corpus of its dev and test sets."""
DETERMINISTIC, STOCHASTIC = ("dpm", "dpm+r", "dc", "cdc"), ("ips", "ips+r", "dr", "cdr")


def runs_of(task: Task) -> dict[str, tuple[Callable[[], Any], dict[str, Any]]]:
    """By name, what makes the log, and the settings."""
    runs = {}
    for kind, algorithms in ("deterministic", DETERMINISTIC), ("stochastic", STOCHASTIC):
        log = partial(getattr(logs, kind), task)
        runs |= {algo: (log, {"algo": algo}) for algo in reversed(algorithms)}
        runs |= {f"b2s {choice}, {kind}": (log, {"algo": "b2s", "b2s": choice}) for choice in ("top", "random")}
    own, no_dev = partial(logs.deterministic, task), {"dev_source": None, "dev_reference": None}
    runs["cdc, no dev"] = own, no_dev
    if task.domain == "ted":
        runs["cdc, sparse"] = own, {"features": "sparse"}
    if task.name == "ted+lm":
        for name, log in ("stars", partial(logs.stars, task)), ("shuffled", partial(logs.shuffled, task)):
            runs |= {f"cdc, {name}": (log, {}), f"cdc, {name}, no dev": (log, no_dev)}
        runs["cdc, mixed"] = lambda: logs.mixed(task, captions_model(task)), {}
    if task.name == "news+lm":
        runs["cdc, commentary only"] = lambda: list(islice(logs.read(own()), COMMENTARY)), {}
        runs["cdc, CSV"] = partial(logs.spreadsheet, task), {}
    return runs


def captions_model(task: Task) -> Path:
    sides = [lines(task.data / "multi30k" / f"train.{language}") for language in ("de", "en")]
    return made(task.work / "captions", smtfb.train, *sides, tokenized=True, jobs=task.jobs)


def learnt(task: Task, name: str, log: Callable[[], Any], settings: dict[str, Any]) -> Path:
    def learn(output: Path) -> None:
        dev = dict(zip(("dev_source", "dev_reference"), task.texts("dev"), strict=True))
        shared = {"work_dir": logs.store_of(task).folder, "stand_ins": logs.stand_ins(task), "jobs": task.jobs}
        smtfb.learn(logs.opened(task.baseline), log=log(), output=output, **shared, **dev | settings)

    return made(task.folder / "learnt" / name.replace(",", "").replace(" ", "-"), learn)


def plot_curves(models: dict[Task, dict[str, Path]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 2.9 * -(-len(models) // 2)), layout="constrained")
    for number, (task, folders) in enumerate(models.items(), 1):
        axes = figure.add_subplot(-(-len(models) // 2), 2, number, title=task.name, xlabel="epoch", ylabel="dev BLEU")
        for colour, pair in enumerate(zip(DETERMINISTIC, STOCHASTIC, strict=True)):
            for algo, style in zip(pair, ("o-", "o:"), strict=True):
                scores = [row["score"] for row in remembered(folders[algo] / HISTORY, dict)["epochs"]]
                axes.plot(scores, style, color=f"C{colour}", ms=4, mfc="white" if ":" in style else None, label=algo)
        oracle = max(row["score"] for row in remembered(task.oracle / HISTORY, dict)["epochs"])
        axes.axhline(oracle, color="grey", ls="--", label="oracle")
        axes.set_ylim(bottom=max(axes.get_ylim()[0], scores[0] - 1.5))
        axes.locator_params(axis="x", integer=True)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=100, metadata={"Software": None})


def print_learning(scores: dict[Task, dict[str, dict[str, float]]]) -> None:
    def cell(found: dict[str, dict[str, float]], name: str) -> str:
        if name not in found:
            return ""
        own, base = found[name], found["baseline"]
        bleu = f"{own['bleu']:.2f}" if own is base else f"{own['bleu'] - base['bleu']:+.2f}{'*' * (own['p'] < 0.01)}"
        return f"{bleu} ({own['ratio']:.2f})"

    names = dict.fromkeys(name for found in scores.values() for name in found)
    rows = ([name, *(cell(found, name) for found in scores.values())] for name in names)
    print_table("Table 7.5: test BLEU (length ratio); * is p < 0.01", ["", *(task.name for task in scores)], rows)


def main() -> None:
    parser = options(__doc__, "work/logs")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    given = parser.parse_args()
    tasks = [Task(name.removesuffix("+lm"), "+" in name, given.data, given.work, given.jobs) for name in given.tasks]
    models, scores, errors = {}, {}, []
    for task in tasks:
        models[task] = {name: learnt(task, name, *how) for name, how in runs_of(task).items()}
        scores[task] = test_scores(task, {"baseline": task.baseline, "oracle": task.oracle, **models[task]})
        errors += remembered(task.folder / "errors.json", partial(reward_model_errors, task))
    header = ["", "log", "inputs", "cross-fitted", "micro", "macro", "control", "reachable"]
    print_table("Table 7.3: the reward model's errors, in points", header, errors)
    for task in (task for task in tasks if task.in_domain_lm):
        header, *rows = remembered(task.folder / "estimates.json", partial(estimates, task))
        print_table(f"Table 7.4, {task.name}: estimate less truth, in points, over five logs", header, rows)
    print_learning(scores)
    for task in (task for task in tasks if task.name == "ted+lm"):
        weights = {"oracle": task.oracle, "cdc": models[task]["cdc"]}
        rows = remembered(task.folder / "pruning.json", partial(pruning_losses, task, weights))
        print_table("Dev BLEU on the baseline's forests", ["forest", "mean edges", *weights], rows)
    plot_curves(models, given.work / "learning-from-logs.png")


if __name__ == "__main__":
    run(main)
