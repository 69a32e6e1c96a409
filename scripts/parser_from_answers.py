"""A parser that is trained on 100 GeoQuery pairs, then tuned on the other 500 questions with their answers alone."""

import random
from pathlib import Path
from statistics import fmean

import recipe
import smtfb
from recipe import lines, made, print_table
from smtfb.learning.algorithms import ALGORITHMS

PAIRS = 100
FROM_FEEDBACK = [name for name, algorithm in ALGORITHMS.items() if not algorithm.references]


def main() -> None:
    options = recipe.options(__doc__, "work")
    options.add_argument("--algos", nargs="+", choices=FROM_FEEDBACK, default=FROM_FEEDBACK, help="the rows to make")
    options.add_argument("--seeds", type=int, default=3, help="each draws other pairs")
    given = options.parse_args()
    corpus, work = given.data / "geoquery", given.work / "parser-from-answers"
    database = made(work / "facts.db", smtfb.import_database, corpus / "geobase.pl", original_faults=True)
    seeds = range(1, given.seeds + 1)
    columns = [accuracies(corpus, database, work / str(seed), given.algos, seed, given.jobs) for seed in seeds]
    rows = [
        [name, *scores, fmean(scores), f"{fmean(scores) - fmean(column[0] for column in columns):+.1f}"]
        for name, *scores in zip([f"{PAIRS} pairs", *given.algos], *columns, strict=True)
    ]
    print_table("Test questions answered right (%)", ["System", *(f"Seed {s}" for s in seeds), "Mean", "Gain"], rows)


def accuracies(corpus: Path, database: Path, work: Path, algos: list[str], seed: int, jobs: int | None) -> list[float]:
    examples = list(zip(*(lines(corpus / f"train.{end}") for end in ("en", "funql", "answers")), strict=True))
    random.Random(seed).shuffle(examples)
    questions, parses, answers = map(list, zip(*examples, strict=True))
    pairs = {"questions": questions[:PAIRS], "parses": parses[:PAIRS], "names": corpus / "names.tsv"}
    parser = made(work / "parser", smtfb.train_parser, language="geoquery", **pairs, seed=seed, jobs=jobs)
    feedback = {"source": questions[PAIRS:], "answers": answers[PAIRS:], "database": database}
    tuned = [made(work / algo, smtfb.tune, parser, algo=algo, **feedback, seed=seed, jobs=jobs) for algo in algos]
    execute, test = smtfb.open_database(database).execute, lines(corpus / "test.en")
    outputs = [list(map(execute, smtfb.load(model).translate(test, jobs=jobs))) for model in (parser, *tuned)]
    scores = smtfb.score(outputs, corpus / "test.answers", "answer-f1", resamples=1, trials=1)
    return [score.details["recall"] for score in scores]


if __name__ == "__main__":
    recipe.run(main)
