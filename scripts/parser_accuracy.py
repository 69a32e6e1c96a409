"""The parser on NLmaps and GeoQuery: accuracy, reach, cost, abstention, an ablation and the kinds of error."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import recipe
import smtfb
from benchmarking.processes import measure_call
from recipe import lines, made, print_table, remembered
from smtfb.metrics.answers import same_answer
from smtfb.pipeline.parsing import analyse_errors
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.settings import ParserSettings
from smtfb.semantic.trees import ParseError
from thesis_parser import thesis_systems


class Task(NamedTuple):
    title: str
    corpus: str
    language: str
    question_language: str
    parses: str
    """The ending of their files."""


TASKS = {
    "v1-en": Task("NLmaps v1, English", "nlmaps-v1", "nlmaps", "en", "mrl"),
    "v1-de": Task("NLmaps v1, German", "nlmaps-v1", "nlmaps", "de", "mrl"),
    "v2": Task("NLmaps v2", "nlmaps-v2", "nlmaps", "en", "mrl"),
    "geo-en": Task("GeoQuery, English", "geoquery", "geoquery", "en", "funql"),
    "geo-de": Task("GeoQuery, German", "geoquery", "geoquery", "de", "funql"),
}
LEXICON = "GivenWord GivenFragment Likeness Reuse InsideName Strength FamilyStrength FamilyLikeness Channel BestChannel"
ABLATIONS = {
    "guide alone, no weights": ParserSettings(rank=False),
    "without copying unknown words": ParserSettings(copy_words=False),
    "without the lexicon's scores": ParserSettings(without=tuple(LEXICON.split())),
}
THRESHOLDS = (0, 0.3, 0.5, 0.7, 0.9)
FOLDS = 5


class Experiment:
    def __init__(self, name: str, data: Path, work: Path, jobs: int | None) -> None:
        self.task, self.data, self.work, self.jobs = TASKS[name], data, work / name, jobs
        self.corpus, self.language = data / self.task.corpus, Language.load(self.task.language)
        self.work.mkdir(parents=True, exist_ok=True)
        self.execute: Callable[[str], str] | None = None
        self.given: dict[str, Any] = {"language": self.task.language, "question_language": self.task.question_language}
        if self.task.language == "geoquery":
            facts = made(work / "facts.db", smtfb.import_database, self.corpus / "geobase.pl", original_faults=True)
            self.execute = smtfb.open_database(facts).execute
            self.given["names"] = self.corpus / "names.tsv"

    def read(self, part: str) -> list[tuple[str, str, str]]:
        """Questions, parses, and what an output is judged by: the answer where there is one, else the parse."""
        ends = self.task.question_language, self.task.parses, "answers" if self.execute else self.task.parses
        return list(zip(*(lines(self.corpus / f"{part}.{end}") for end in ends), strict=True))

    def is_right(self, output: str, gold: str) -> bool:
        return same_answer(self.execute(output), gold) if self.execute else output == gold

    def trained(self, name: str, examples: Sequence[tuple[str, str, str]], **changes: Any) -> dict[str, Any]:
        """In a fresh process, so that the memory is the run's own. Returns the folder and the cost."""
        questions, parses, _ = map(list, zip(*examples, strict=True))
        given = {**self.given, **changes, "questions": questions, "parses": parses, "jobs": self.jobs}

        def train() -> dict[str, Any]:
            cost = measure_call(_train, self.work / name, given)[1]
            return {"seconds": cost.cpu, "megabytes": cost.megabytes}

        return {"folder": self.work / name, **remembered(self.work / f"{name}.cost.json", train)}

    def judged(self, folder: Path, examples: Sequence[tuple[str, str, str]]) -> Iterator[dict[str, Any]]:
        parser = smtfb.load(folder)
        for question, parse, gold in examples:
            best, prepared, tokens = parser.parse(question), parser.prepare(question), parser.read_output(parse)
            output = best.output if best else ""
            yield {
                "output": output,
                "confidence": best.confidence if best else 0,
                "right": self.is_right(output, gold),
                "exact": output == parse,
                "listed": tokens in parser.derive(prepared, parser.weights, 100).outputs(),
                "reached": len(parser.force(prepared, tokens, parser.weights)) > 0,
            }

    def tested(self, name: str = "parser", **changes: Any) -> list[dict[str, Any]]:
        folder = self.trained(name, self.read("train"), **changes)["folder"]
        results = remembered(self.work / f"{name}.test.json", lambda: list(self.judged(folder, self.read("test"))))
        return list(results)

    def validated(self) -> list[dict[str, Any]]:
        """On the dev set if there is one, else by cross-validation."""
        examples = self.read("train")
        if recipe.corpus_file(self.corpus / f"dev.{self.task.parses}").exists():
            return list(self.judged(self.trained("parser", examples)["folder"], self.read("dev")))
        random.Random(0).shuffle(examples)
        results = []
        for fold in range(FOLDS):
            others = [example for number, example in enumerate(examples) if number % FOLDS != fold]
            results += self.judged(self.trained(f"fold{fold}", others)["folder"], examples[fold::FOLDS])
        return results

    def cost(self) -> list[object]:
        cost = self.trained("parser", self.read("train"))
        parser, questions = smtfb.load(cost["folder"]), [question for question, _, _ in self.read("test")]
        started = time.process_time()
        parser.translate(questions, jobs=1)
        return [
            round(cost["seconds"]),
            round(cost["megabytes"]),
            round(len(questions) / (time.process_time() - started)),
        ]

    def count_invalid(self, outputs: Sequence[str]) -> int:
        invalid = 0
        for output in filter(None, outputs):
            try:
                self.language.read(output)
            except ParseError:
                invalid += 1
        return invalid


def _train(output: Path, given: dict[str, Any]) -> None:
    smtfb.train_parser(**given, output=output, force=True)


def percent(results: Sequence[dict[str, Any]], key: str) -> float:
    return 100 * fmean(result[key] for result in results) if results else 0.0


def print_accuracy(title: str, experiments: Sequence[Experiment], results: Sequence[list[dict[str, Any]]]) -> None:
    rows = []
    for experiment, judged in zip(experiments, results, strict=True):
        outputs = [result["output"] for result in judged]
        shares = [percent(judged, key) for key in ("exact", "right", "listed", "reached")]
        answers = shares[1] if experiment.execute else ""
        failures = experiment.count_invalid(outputs), outputs.count("")
        rows.append([experiment.task.title, shares[0], answers, *shares[2:], *failures])
    print_table(title, ["Set", "Exact match", "Answers", "Gold in 100 best", "Reach", "Invalid", "No parse"], rows)


def print_abstention(experiments: Sequence[Experiment]) -> None:
    rows = []
    for experiment in experiments:
        results, parser = experiment.tested(), smtfb.load(experiment.work / "parser")
        captions = lines(experiment.data / "multi30k" / f"dev.{experiment.task.question_language}")
        off_topic = [parse.confidence for parse in map(parser.parse, captions) if parse]
        rows.append([experiment.task.title])
        for threshold in THRESHOLDS:
            kept = [result for result in results if result["output"] and result["confidence"] >= threshold]
            precision, answered = percent(kept, "right"), sum(value >= threshold for value in off_topic)
            rows[-1].append(
                f"{precision:.1f} / {precision * len(kept) / len(results):.1f} / {answered / len(captions):.0%}"
            )
    title = "Precision / recall / share of image captions that get a parse, by threshold"
    print_table(title, ["Set", *map(str, THRESHOLDS)], rows)


def print_ablation(experiment: Experiment) -> None:
    train, test = experiment.read("train"), experiment.read("test")
    questions = [question for question, _, _ in test]
    outputs = remembered(
        experiment.work / "thesis.json",
        lambda: thesis_systems(
            experiment.language, experiment.task.question_language, train, questions, experiment.work
        ),
    )
    for number, (name, settings) in enumerate({**ABLATIONS, "the parser": None}.items()):
        results = experiment.tested(f"ablation{number}", settings=settings) if settings else experiment.tested()
        outputs[name] = [result["output"] for result in results]
    rows = []
    for name, parses in outputs.items():
        right = fmean(map(experiment.is_right, parses, (gold for _, _, gold in test)))
        rows.append([name, 100 * right, experiment.count_invalid(parses), parses.count("")])
    print_table(f"Ablation: {experiment.task.title}", ["System", "Right (%)", "Invalid", "No parse"], rows)


def print_errors(experiment: Experiment) -> None:
    outputs, golds = [result["output"] for result in experiment.tested()], [p for _, p, _ in experiment.read("test")]
    print(f"\nErrors: {experiment.task.title}\n")
    print("\n".join(analyse_errors(outputs, reference=golds, language=experiment.language).report()))


def main() -> None:
    options = recipe.options(__doc__, "work")
    options.add_argument("--sets", nargs="+", choices=TASKS, default=list(TASKS), help="the rows to make")
    options.add_argument("--ablate", nargs="*", choices=TASKS, default=["v1-en"], help="the sets for the ablation")
    options.add_argument("--validate", action="store_true", help="report on held-out training pairs, and not on test")
    given = options.parse_args()
    by_name = {name: Experiment(name, given.data, given.work / "parser", given.jobs) for name in given.sets}
    experiments = list(by_name.values())
    if given.validate:
        print_accuracy("Held-out pairs (%)", experiments, [experiment.validated() for experiment in experiments])
        return
    print_accuracy("Test sets (%)", experiments, [experiment.tested() for experiment in experiments])
    header = ["Set", "Training (CPU s)", "Peak memory (MB)", "Questions a second"]
    print_table("Cost on one core", header, [[experiment.task.title, *experiment.cost()] for experiment in experiments])
    print_abstention(experiments)
    for name, experiment in by_name.items():
        if name in given.ablate:
            print_ablation(experiment)
        if experiment.language.parts:
            print_errors(experiment)


if __name__ == "__main__":
    recipe.run(main)
