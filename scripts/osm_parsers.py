"""Parsers for Monaco: whether synthetic pairs help on real and search-style questions, and tuning on answers alone."""

import random
from pathlib import Path

import osm_questions
import recipe
import smtfb
from osm_questions import Pairs
from recipe import lines, made, print_table
from smtfb.metrics.answers import is_empty_answer
from smtfb.pipeline.databases import open_osm

FEW_PAIRS = 500
TUNING_SETTINGS = {"epochs": 5}


def main() -> None:
    options = recipe.options(__doc__, "work")
    options.add_argument("--parts", nargs="+", choices=["synthetic", "answers"], default=["synthetic", "answers"])
    options.add_argument("--seeds", type=int, default=3, help="of the small parsers that are tuned")
    given = options.parse_args()
    work, corpus = given.work / "osm", given.data / "nlmaps-v1"
    work.mkdir(parents=True, exist_ok=True)
    database = made(work / "Monaco.db", smtfb.import_database, given.data / "osm/monaco-2026.osm.pbf")
    train, test = (osm_questions.nlmaps(corpus, part) for part in ("train", "test"))
    experiment = Experiment(work, database, given.jobs)
    if "synthetic" in given.parts:
        experiment.compare_training_sets(train, test)
    if "answers" in given.parts:
        experiment.tune_on_answers(*(osm_questions.localised(pairs, database) for pairs in (train, test)), given.seeds)


class Experiment:
    def __init__(self, work: Path, database: Path, jobs: int | None) -> None:
        self.work, self.database, self.jobs = work, database, jobs
        self.extract = open_osm(database)
        self.synthetic = self.generated("synthetic")

    def generated(self, name: str, **settings: float) -> Pairs:
        folder = made(self.work / name, smtfb.generate_pairs, self.database, **settings)
        return list(zip(lines(folder / "questions.en"), lines(folder / "parses.mrl"), strict=True))

    def parser(self, name: str, pairs: Pairs, seed: int = 1) -> Path:
        """Every parser gets the extract's names."""
        questions, parses = zip(*pairs, strict=True)
        inputs = {"questions": questions, "parses": parses, "names": self.work / "synthetic/names.txt"}
        return made(self.work / name, smtfb.train_parser, language="nlmaps", **inputs, seed=seed, jobs=self.jobs)

    def answer(self, parse: str) -> str:
        return self.extract.reply(parse, location=self.extract.bounds.midpoint).text

    def scores(self, parser: Path, pairs: Pairs) -> tuple[float, float]:
        """Exact match, and the share of right answers among the questions whose gold parse finds something."""
        questions, golds = zip(*pairs, strict=True)
        parsed = list(zip(smtfb.load(parser).translate(questions, jobs=self.jobs), golds, strict=True))
        right = [self.answer(parse) == self.answer(gold) for parse, gold in parsed if self.finds_something(gold)]
        return 100 * sum(parse == gold for parse, gold in parsed) / len(pairs), 100 * sum(right) / max(len(right), 1)

    def finds_something(self, parse: str) -> bool:
        return bool(answer := self.answer(parse)) and not is_empty_answer(answer)

    def compare_training_sets(self, train: Pairs, test: Pairs) -> None:
        local = osm_questions.localised(test, self.database)
        tests = {"NLmaps": test, "Local": local, "Shortened": osm_questions.shortened(local)}
        tests["Keywords"] = osm_questions.model_labelled()
        sentences = self.generated("sentences", search_style=0)
        parsers = {
            "NLmaps v1": self.parser("real-parser", train),
            "synthetic": self.parser("synthetic-parser", self.synthetic),
            "v1 + synthetic sentences": self.parser("real-and-sentences-parser", train + sentences),
            "v1 + synthetic": self.parser("real-and-synthetic-parser", train + self.synthetic),
        }
        rows: list[list[object]] = [["(questions)"]]
        rows[0] += [f"{len(pairs)} / {sum(self.finds_something(p) for _, p in pairs)}" for pairs in tests.values()]
        for name, parser in parsers.items():
            rows.append([name, *("{:.1f} / {:.1f}".format(*self.scores(parser, pairs)) for pairs in tests.values())])
        # Monaco has none of the places of the first set, so only exact match says anything there.
        print_table("Exact match / answers (%)", ["Training pairs", *tests], rows)

    def tune_on_answers(self, train: Pairs, test: Pairs, seeds: int) -> None:
        """Parsers that have seen only synthetic pairs learn from the answers to real questions, never their parses."""
        feedback = {"source": [q for q, _ in train], "answers": [self.extract.execute(parse) for _, parse in train]}
        starts = [("synthetic", self.parser("synthetic-parser", self.synthetic), 1)]
        for seed in range(1, seeds + 1):
            few = random.Random(seed).sample(self.synthetic, FEW_PAIRS)
            starts.append((f"{FEW_PAIRS} synthetic, seed {seed}", self.parser(f"few-parser-{seed}", few, seed), seed))
        rows = []
        for name, parser, seed in starts:
            settings = {"algo": "ramp", "database": self.database, "seed": seed, "jobs": self.jobs, **TUNING_SETTINGS}
            tuned = made(parser.with_name(f"{parser.name}-ramp"), smtfb.tune, parser, **feedback, **settings)
            before, after = self.scores(parser, test), self.scores(tuned, test)
            rows.append([name, before[1], after[1], before[0], after[0]])
        print_table("RAMP on answers (%)", ["Parser", "Answers", "tuned", "Exact match", "tuned"], rows)


if __name__ == "__main__":
    recipe.run(main)
