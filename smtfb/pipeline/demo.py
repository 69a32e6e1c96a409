"""`smtfb.demo`: the whole pipeline on synthetic data, through the public functions."""

import os
import tempfile
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from smtfb.errors import InputError
from smtfb.metrics.answers import answer_scores, same_answer
from smtfb.pipeline.databases import import_database
from smtfb.pipeline.demo_data import write_demo_data
from smtfb.pipeline.parsing import train_parser
from smtfb.pipeline.train import train
from smtfb.pipeline.tune import tune
from smtfb.progress import log
from smtfb.semantic.database import Database
from smtfb.text.lines import StrPath, read_parallel
from smtfb.training.model import Model

EPOCHS = 5

COMMANDS = (
    "smtfb train --tokenized --source general.de --target general.en --dev-source general-dev.de "
    "--dev-target general-dev.en --seed {seed} --output translator --force",
    "smtfb parser train --language geoquery --questions train.en --parses train.funql --names names.tsv "
    "--seed {seed} --output parser --force",
    "smtfb database import facts.pl --output facts.db --force",
    "smtfb tune translator --algo rebol --source train.de --reference train.en --parser parser --answers train.answers "
    f"--database facts.db --epochs {EPOCHS} --seed {{seed}} --output tuned --force",
    "smtfb translate translator < test.de | smtfb parse parser | smtfb execute facts.db > before.answers",
    "smtfb translate tuned < test.de | smtfb parse parser | smtfb execute facts.db > after.answers",
    "smtfb score --metric answer-f1 --reference test.answers before.answers after.answers",
)
"""What repeats the demo, in its folder."""


class Change(NamedTuple):
    """A test question whose answer was wrong before tuning and is right after it."""

    question: str
    before: str
    after: str
    answer: str


@dataclass(frozen=True)
class DemoResult:
    before: float
    after: float
    """Answer F1 on the test questions, from 0 to 100."""
    changes: list[Change]
    folder: str | None
    """Where the files were left."""


def demo(folder: StrPath | None = None, *, seed: int = 1, jobs: int | None = None) -> DemoResult:
    """Train a translator and a parser, and tune the translator on whether the answers were right.

    The files are left in `folder` if it is new or empty, and otherwise in a new folder inside it: nothing is replaced.
    """
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="smtfb-demo-") as temporary:
            return replace(_run(Path(temporary), seed, jobs), folder=None)
    return _run(_fresh_folder(Path(folder)), seed, jobs)


def _fresh_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            return folder
        fresh = next(path for n in count(2) if not os.path.lexists(path := folder / f"demo-{n}"))
        fresh.mkdir()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}; choose another") from None
    log.info("%s is not empty, so this demo goes into %s", folder, fresh)
    return fresh


def _run(folder: Path, seed: int, jobs: int | None) -> DemoResult:
    write_demo_data(folder, seed)
    log.info("1. Training a German-English translator on synthetic general text")
    translator = train(
        folder / "general.de",
        folder / "general.en",
        folder / "translator",
        dev_source=folder / "general-dev.de",
        dev_target=folder / "general-dev.en",
        tokenized=True,
        seed=seed,
        jobs=jobs,
    )
    log.info("\n2. Training a parser on English questions about an invented country")
    parser = train_parser(
        language="geoquery",
        questions=folder / "train.en",
        parses=folder / "train.funql",
        names=folder / "names.tsv",
        output=folder / "parser",
        seed=seed,
        jobs=jobs,
    )
    database = import_database(folder / "facts.pl", folder / "facts.db")
    log.info("\n3. Tuning the translator with REBOL, on whether German questions get the right answer")
    tuned = tune(
        translator,
        algo="rebol",
        source=folder / "train.de",
        reference=folder / "train.en",
        parser=parser,
        answers=folder / "train.answers",
        database=database,
        output=folder / "tuned",
        epochs=EPOCHS,
        seed=seed,
        jobs=jobs,
    )
    return _compare(translator, tuned, parser, database, folder, jobs)


def _compare(
    translator: Model[Any], tuned: Model[Any], parser: Model[Any], database: Database, folder: Path, jobs: int | None
) -> DemoResult:
    questions, gold = read_parallel([folder / "test.de", folder / "test.answers"], ["questions", "answers"])
    before, after = (model.translate(questions, jobs=jobs) for model in (translator, tuned))
    old, new = (list(map(database.execute, parser.translate(english, jobs=jobs))) for english in (before, after))
    changes = [
        Change(questions[line], before[line], after[line], new[line])
        for line, right in enumerate(gold)
        if same_answer(new[line], right) and not same_answer(old[line], right)
    ]
    return DemoResult(100 * answer_scores(old, gold).f1, 100 * answer_scores(new, gold).f1, changes, str(folder))
