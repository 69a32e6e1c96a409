"""The neural parser on NLmaps: alone, with the chart parser, and the tables of Lawrence (2018), chapters 6 and 8."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

import recipe
import smtfb
from recipe import lines, made, print_table, remembered
from smtfb.metrics.significance import approximate_randomization
from smtfb.pipeline.parsing import analyse_errors

SPLIT = 2000
"""Split 2 trains on so many pairs and tests on so many. The rest of both files gets feedback only."""
FEW = 2400
"""The questions on which RAMP is also run one at a time, which a CPU is slow at."""
LEVEL = 0.05
THRESHOLDS = (0.5, 0.7, 0.9)

FROM_FEEDBACK = {
    "RAMP+T": {"algo": "ramp+t"},
    "RAMP": {"algo": "ramp-search"},
    "MRT": {"algo": "mrt"},
    "MRT+NEG": {"algo": "mrt+neg"},
    "RAMP1": {"algo": "ramp1"},
    "RAMP2": {"algo": "ramp2"},
    "RAMP, few, m=1": {"algo": "ramp-search", "batch_size": 1, "questions": FEW},
    "RAMP, few, m=80": {"algo": "ramp-search", "questions": FEW},
}
FROM_LOG = {
    "DPM+T+OSL": {"algo": "dpm+t+osl"},
    "DPM+T": {"algo": "dpm+t"},
    "B2S": {"algo": "b2s"},
    "DPM": {"algo": "dpm"},
    "DPM+R": {"algo": "dpm+r"},
    "DPM+OSL": {"algo": "dpm+osl"},
    "DPM+T+OSL, once": {"algo": "dpm+t+osl", "osl": "once"},
    "DPM+T+OSL, every epoch": {"algo": "dpm+t+osl", "osl": "epoch"},
}
TABLES = {
    "6.2": ["MRT", "RAMP1", "RAMP2", "RAMP", "RAMP+T"],
    "6.3": ["MRT", "MRT+NEG", "RAMP", "RAMP, few, m=1", "RAMP, few, m=80"],
    "8.4": ["B2S", "DPM", "DPM+OSL", "DPM+T", "DPM+T+OSL"],
    "8.6": ["DPM+R", "DPM", "DPM+OSL"],
    "8.7": ["DPM+T", "DPM+T+OSL, once", "DPM+T+OSL, every epoch", "DPM+T+OSL"],
    "8.8": ["DPM+T+OSL", "RAMP+T"],
}
BASELINE = "baseline"
ANALYSED = [BASELINE, "MRT", "RAMP", "RAMP+T", "B2S", "DPM+T+OSL"]


class Pairs(NamedTuple):
    questions: list[str]
    parses: list[str]

    @classmethod
    def read(cls, corpus: Path, part: str, start: int = 0, end: int | None = None) -> "Pairs":
        return cls(*(lines(corpus / f"{part}.{side}")[start:end] for side in ("en", "mrl")))


class Outcome(NamedTuple):
    parses: list[str]
    confidences: list[float]
    right: list[bool]
    learning_seconds: float
    parsing_seconds: float
    """Both are CPU time."""


def main() -> None:
    options = recipe.options(__doc__, "work")
    parts = ["v2", "v1", "split2"]
    options.add_argument("--parts", nargs="+", choices=parts, default=parts, help="the experiments to run")
    options.add_argument("--seeds", type=int, default=3, help="runs of each objective, all from one baseline")
    options.add_argument("--epochs", type=int, default=1, help="passes over the questions or the log, in split 2")
    systems = [*FROM_FEEDBACK, *FROM_LOG]
    options.add_argument("--systems", nargs="+", choices=systems, default=systems, help="of split 2")
    given = options.parse_args()
    work = given.work / "neural-parser"
    for version in (part for part in given.parts if part != "split2"):
        supervised(given.data / f"nlmaps-{version}", work / version, given.jobs, combine=version == "v1")
    if "split2" in given.parts:
        split = Split(given.data / "nlmaps-v2", work / "split2", given.epochs, given.jobs)
        for seed in range(1, given.seeds + 1):
            for system in given.systems:
                split.run(system, seed)
        split.report()


def outcome(output: Path, make: Callable[[], object], test: Pairs, jobs: int | None) -> Outcome:
    """`make` writes the parser `output`."""

    def seconds() -> float:
        started = time.process_time()
        make()
        return time.process_time() - started

    def tested() -> Outcome:
        learning = remembered(output.with_name(f"{output.name}.seconds.json"), seconds)
        parser, started = smtfb.load(output), time.process_time()
        results = list(parser.stream(test.questions, jobs=jobs))
        parsing, parses = time.process_time() - started, [result.output for result in results]
        confidences = [result.hypotheses[0].confidence if result.hypotheses else 0 for result in results]
        right = [
            bool(a) and parser.read_output(a) == parser.read_output(b) for a, b in zip(parses, test.parses, strict=True)
        ]
        return Outcome(parses, confidences, right, learning, parsing)

    return Outcome(*remembered(output.with_name(f"{output.name}.outcome.json"), tested))


def trained(output: Path, backend: str, pairs: Pairs, test: Pairs, jobs: int | None) -> Outcome:
    given = {"language": "nlmaps", "backend": backend, "jobs": jobs, **pairs._asdict()}
    return outcome(output, lambda: made(output, smtfb.train_parser, **given), test, jobs)


def supervised(corpus: Path, work: Path, jobs: int | None, *, combine: bool) -> None:
    train, test = Pairs.read(corpus, "train"), Pairs.read(corpus, "test")
    found = {"neural": trained(work / "neural", "neural", train, test, jobs)}
    if combine:
        found["chart"] = trained(work / "chart", "chart", train, test, jobs)
        make = partial(made, work / "combined", smtfb.combine_parsers, work / "chart", work / "neural")
        found["combined"] = outcome(work / "combined", make, test, jobs)
    rows = [
        [
            name,
            100 * fmean(each.right),
            f"{p_value([found['chart']], [each]):.2g}" if combine else "",
            round(each.learning_seconds),
            round(len(each.right) / each.parsing_seconds),
            100 * calibration_error(each),
            *(precision_and_recall(each, threshold) for threshold in THRESHOLDS),
        ]
        for name, each in found.items()
    ]
    header = ["Parser", "Exact match", "p, against chart", "Training (CPU s)", "Questions a second"]
    header += ["Calibration error"]
    print_table(corpus.name, [*header, *(f"P / R at {threshold}" for threshold in THRESHOLDS)], rows)


def precision_and_recall(found: Outcome, threshold: float) -> str:
    kept = [right for right, confidence in zip(found.right, found.confidences, strict=True) if confidence >= threshold]
    return f"{100 * fmean(kept or [0]):.1f} / {100 * sum(kept) / len(found.right):.1f}"


def calibration_error(run: Outcome) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    confidences = np.array(run.confidences)
    gaps = np.bincount(np.minimum(9, 10 * confidences).astype(int), confidences - run.right)
    return float(abs(gaps).sum() / len(confidences))


def p_value(first: Sequence[Outcome], second: Sequence[Outcome]) -> float:
    """By approximate randomisation, on each question's mean over a system's runs."""
    a, b = (np.mean([run.right for run in runs], 0)[:, None] for runs in (first, second))
    return approximate_randomization(a, b, np.ravel, 10_000, 1)


class Split:
    def __init__(self, corpus: Path, work: Path, epochs: int, jobs: int | None) -> None:
        self._work, self._epochs, self._jobs = work, epochs, jobs
        self._dev, self._test = Pairs.read(corpus, "dev"), Pairs.read(corpus, "test", 0, SPLIT)
        self._rest = Pairs(*map(list.__add__, Pairs.read(corpus, "train", SPLIT), Pairs.read(corpus, "test", SPLIT)))
        self._baseline = trained(work / BASELINE, "neural", Pairs.read(corpus, "train", 0, SPLIT), self._test, jobs)
        self._parser = smtfb.load(work / BASELINE)

    def run(self, system: str, seed: int) -> Outcome:
        output, (questions, parses) = self._folder(system, seed), self._rest
        common = {"dev_source": self._dev.questions, "epochs": self._epochs, "seed": seed, "jobs": self._jobs}

        def tune() -> None:
            settings: dict[str, Any] = {**FROM_FEEDBACK[system], **common, "dev_parses": self._dev.parses}
            count = settings.pop("questions", None)
            made(output, smtfb.tune, self._parser, source=questions[:count], parses=parses[:count], **settings)

        def learn() -> None:
            settings = {**FROM_LOG[system], **common, "dev_reference": [self._dev.parses], "validations": 4}
            made(output, smtfb.learn, self._parser, log=log, **settings)

        if system in FROM_LOG:
            rated = {"source": questions, "reference": [parses], "jobs": self._jobs}
            log = made(self._work / "log.jsonl", smtfb.simulate_log, self._parser, **rated)
        return outcome(output, tune if system in FROM_FEEDBACK else learn, self._test, self._jobs)

    def _folder(self, system: str, seed: int | str) -> Path:
        return self._work / f"{self._epochs}-epochs" / f"{system.lower().replace(',', '').replace(' ', '-')}.{seed}"

    def report(self) -> None:
        """Of all runs with this many epochs that the work folder holds."""
        runs = {BASELINE: [self._baseline]}
        for system in (*FROM_FEEDBACK, *FROM_LOG):
            pattern = self._folder(system, "*")
            files = pattern.parent.glob(f"{pattern.name}.outcome.json")
            if seeds := sorted(int(file.name.split(".")[-3]) for file in files):
                runs[system] = [self.run(system, seed) for seed in seeds]
        for number, systems in TABLES.items():
            if found := {name: runs[name] for name in systems if name in runs}:
                print_comparison(f"Table {number}", {BASELINE: runs[BASELINE], **found})
        analyses = {
            name: [analyse_errors(run.parses, reference=self._test.parses, language="nlmaps") for run in runs[name]]
            for name in ANALYSED
            if name in runs
        }
        kinds = list(analyses[BASELINE][0].kinds)
        rows = [
            [name, fmean(a.wrong for a in found), *(fmean(a.kinds[kind] for a in found) for kind in kinds)]
            for name, found in analyses.items()
        ]
        print_table("Errors (tables 6.4 and 8.5)", ["System", "wrong", *kinds], rows)


def print_comparison(title: str, runs: Mapping[str, Sequence[Outcome]]) -> None:
    scores = {name: [100 * fmean(run.right) for run in found] for name, found in runs.items()}
    means, rows = {name: fmean(found) for name, found in scores.items()}, []
    for name, found in runs.items():
        beaten = [other for other in runs if means[other] < means[name] and p_value(runs[other], found) < LEVEL]
        spread = f" ± {stdev(scores[name]):.1f}" if len(found) > 1 else ""
        removed = f"{(means[name] - means[BASELINE]) / (100 - means[BASELINE]):.1%}"
        seconds = round(fmean(run.learning_seconds for run in found))
        rows.append([name, len(found), f"{means[name]:.2f}{spread}", removed, "; ".join(beaten), seconds])
    print_table(title, ["System", "Runs", "Exact match", "Errors removed", f"Beats (p < {LEVEL})", "CPU s"], rows)


if __name__ == "__main__":
    recipe.run(main)
