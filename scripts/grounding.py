"""The experiment of the thesis's chapter 5 on any corpus of questions: ground a general translator in a parser."""

import argparse
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import smtfb
from recipe import corpus_file, lines, made, measured_tuning, print_table, remembered
from smtfb.decoding.results import Tally
from smtfb.parallel import ordered_map

GENERAL_CORPORA = ("europarl-de-en", "ted-de-en")
GENERAL_DEV_LINES = 400
FOLDS = 4
KBEST = 100

SYSTEMS: dict[str, dict[str, Any]] = {
    "RAMP": {"algo": "ramp"},
    "RAMPION": {"algo": "rampion"},
    "REBOL": {"algo": "rebol"},
    "REBOL with adaptation": {"algo": "rebol", "adapt": True},
    "RAMP with adaptation": {"algo": "ramp", "adapt": True},
    "REBOL, not cross-fitted": {"algo": "rebol", "cross_fit": False},
    "REBOL, 50 epochs": {"algo": "rebol", "epochs": 50},
}


def add_options(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS)[:4], help="the rows to make")
    parser.add_argument("--epochs", type=int, default=10, help="of each tuning run")
    return parser


def general_translator(data: Path, work: Path, jobs: int | None) -> Path:
    """Trained on Europarl and TED, and tuned by MIRA on the start of their dev sets."""

    def side(name: str) -> list[Path]:
        return [corpus_file(data / corpus / name) for corpus in GENERAL_CORPORA]

    def dev(language: str) -> list[str]:
        return [line for path in side(f"dev.{language}") for line in lines(path)[:GENERAL_DEV_LINES]]

    languages = {"source_language": "de", "target_language": "en", "tokenized": True}
    development = {"dev_source": dev("de"), "dev_target": dev("en")}
    return made(
        work / "general", smtfb.train, side("train.de"), side("train.en"), **development, **languages, jobs=jobs
    )


@dataclass(frozen=True)
class Experiment:
    corpus: Path
    """It holds {train,test}.{de,en} and the parses."""
    parses: str
    """The ending of the parses' files."""
    work: Path
    translator: Path
    parser_settings: Mapping[str, Any]
    feedback: Mapping[str, Any]
    """The arguments of `smtfb.tune` that say what is right."""
    raw: bool
    jobs: int | None

    def parser(self, fold: int | None = None) -> Path:
        """Trained on all English pairs, or without those whose line is `fold` modulo FOLDS."""
        questions, parses = (
            [line for number, line in enumerate(lines(self.corpus / f"train.{end}")) if number % FOLDS != fold]
            for end in ("en", self.parses)
        )
        output = self.work / ("parser" if fold is None else f"parser-fold{fold}")
        return made(
            output, smtfb.train_parser, questions=questions, parses=parses, **self.parser_settings, jobs=self.jobs
        )

    def folder(self, system: str) -> Path:
        return self.work / system.lower().replace(" ", "-").replace(",", "")

    def tune(self, system: str, epochs: int) -> dict[str, Any]:
        """RAMP sees no reference, and RAMPION no feedback, not even to pick the epoch. `system` may end in a seed."""
        name, _, seed = system.partition(", seed ")
        settings = {"epochs": epochs, "seed": int(seed or 1), **SYSTEMS[name]}
        folds = range(FOLDS) if settings.pop("cross_fit", True) else [None]
        if settings["algo"] != "ramp":
            settings["reference"] = self.corpus / "train.en"
        if settings["algo"] != "rampion":
            settings |= {**self.feedback, "parser": list(map(self.parser, folds))}
        source = self.corpus / "train.de"
        return measured_tuning(
            self.translator, self.folder(system), raw=self.raw, source=source, jobs=self.jobs, **settings
        )

    def translations(self, system: str, part: str = "test") -> list[str]:
        model = self.translator if system == "Baseline" else self.folder(system)
        return remembered(  # type: ignore[no-any-return]
            Path(f"{self.folder(system)}.{part}.json"),
            lambda: smtfb.load(model, raw=self.raw).translate(lines(self.corpus / f"{part}.de"), jobs=self.jobs),
        )

    def parsed(self, questions: Sequence[str], fold: int | None = None) -> list[str]:
        return smtfb.load(self.parser(fold)).translate(questions, jobs=self.jobs)

    def print_reach(self, is_right: Callable[[int, str], bool]) -> None:
        """`is_right` judges a parse for a line of the test set."""
        model, parse = smtfb.load(self.translator, raw=self.raw), cache(smtfb.load(self.parser()).translate)
        tally, german = Tally("the test questions"), lines(self.corpus / "test.de")
        lists = [
            [h.output for h in found.hypotheses] for found in tally.watch(model.stream(german, KBEST, jobs=self.jobs))
        ]

        def has_right(line: int) -> bool:
            return any(is_right(line, parse(output)) for output in lists[line])

        right = remembered(self.work / "oracle.json", lambda: sum(ordered_map(has_right, range(len(lists)), self.jobs)))
        print(f"\nWords of the test questions that stay unknown after spelling back-off: {tally.unknown_rate:.1%}")
        print(f"Test questions with a right translation among the baseline's {KBEST} best: {right / len(lists):.1%}")

    def print_kindness(self, is_right: Callable[[int, str], bool]) -> None:
        """Does a parser that has seen a question's English side forgive more? `is_right` is for the training set."""
        rows = []
        english = lines(self.corpus / "train.en")
        for name, questions in ("English originals", english), ("Baseline's", self.translations("Baseline", "train")):
            unseen = [""] * len(questions)
            for fold in range(FOLDS):
                unseen[fold::FOLDS] = self.parsed(questions[fold::FOLDS], fold)
            shares = (sum(map(is_right, range(len(ps)), ps)) / len(ps) for ps in (self.parsed(questions), unseen))
            rows.append([name, *(100 * share for share in shares)])
        print_table("Tuning questions judged right (%)", ["Questions", "Parser that saw them", "Cross-fitted"], rows)

    def print_costs(self, costs: Mapping[str, Mapping[str, Any]]) -> None:
        rows = []
        for system, cost in costs.items():
            history = json.loads((self.folder(system) / "history.json").read_bytes())
            epochs = f"{history['best_epoch']} of {len(history['epochs']) - 1}"
            figures = (round(cost[name]) for name in ("wall", "cpu", "decoding", "feedback", "megabytes"))
            rows.append([system + " (since it resumed)" * cost["resumed"], epochs, *figures])
        header = ["System", "Epoch kept", "Wall s", "CPU s", "Decoding CPU s", "Feedback CPU s", "Peak MB"]
        print_table("Tuning, from cold caches", header, rows)


def compared(outputs: Sequence[Sequence[str]], gold: Sequence[str], metric: str, **settings: Any) -> list[str]:
    """Each score, and in brackets the numbers of the earlier rows from which it differs at p < 0.05."""
    score = partial(smtfb.score, references=[gold], metric=metric, resamples=1, trials=2000, **settings)
    cells = []
    for row, output in enumerate(outputs):
        own, *earlier = score([output, *outputs[:row]])
        differing = [str(number) for number, other in enumerate(earlier, 1) if (other.p_value or 1) < 0.05]
        cells.append(f"{own.score:.1f}" + f" ({', '.join(differing)})" * bool(differing))
    return cells
