"""German GeoQuery: a translator from Europarl and TED, tuned on whether its questions get the right answer."""

from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

import recipe
import smtfb
from grounding import Experiment, add_options, compared, general_translator
from recipe import lines, made, print_table
from smtfb.metrics.answers import same_answer


def main() -> None:
    options = add_options(recipe.options(__doc__, "work"))
    options.add_argument(
        "--seeds", type=int, default=3, help="for the table of seeds, of the systems without adaptation"
    )
    given = options.parse_args()
    corpus, work = given.data / "geoquery", given.work / "geoquery"
    # The published answers hold the faults of the evaluator that made them.
    database = made(work / "facts.db", smtfb.import_database, corpus / "geobase.pl", original_faults=True)
    experiment = Experiment(
        corpus,
        "funql",
        work,
        general_translator(given.data, given.work, given.jobs),
        {"language": "geoquery", "names": corpus / "names.tsv"},
        {"answers": corpus / "train.answers", "database": database},
        raw=False,
        jobs=given.jobs,
    )
    costs = {name: experiment.tune(name, given.epochs) for name in given.systems}
    execute = cache(smtfb.open_database(database).execute)

    def judge(part: str) -> Callable[[int, str], bool]:
        gold = lines(corpus / f"{part}.answers")
        return lambda line, parse: same_answer(execute(parse), gold[line])

    seen, german = set(lines(corpus / "train.de")), lines(corpus / "test.de")
    new = [line for line, question in enumerate(german) if question not in seen]
    systems = ["Baseline", *given.systems]
    print_scores(experiment, systems, execute, range(len(german)), "All test questions")
    print_scores(experiment, systems, execute, new, "Test questions that are not in the training set")
    experiment.print_reach(judge("test"))
    experiment.print_kindness(judge("train"))
    experiment.print_costs(costs)
    unadapted = [system for system in given.systems if "adaptation" not in system]
    rows = [seeds_row(experiment, system, given.seeds, given.epochs, execute) for system in unadapted]
    print_table("Answer F1 by seed", ["System", *(f"Seed {n + 1}" for n in range(given.seeds)), "Mean"], rows)


def seeds_row(
    experiment: Experiment, name: str, seeds: int, epochs: int, execute: Callable[[str], str]
) -> list[object]:
    answers = []
    for system in name, *(f"{name}, seed {seed}" for seed in range(2, seeds + 1)):
        experiment.tune(system, epochs)
        answers.append(list(map(execute, experiment.parsed(experiment.translations(system)))))
    gold = lines(experiment.corpus / "test.answers")
    scores = [found.score for found in smtfb.score(answers, [gold], "answer-f1", resamples=1, trials=1)]
    return [name, *scores, fmean(scores)]


def print_scores(
    experiment: Experiment, systems: Sequence[str], execute: Callable[[str], str], kept: Sequence[int], title: str
) -> None:
    def chosen(text: Sequence[str]) -> list[str]:
        return [text[line] for line in kept]

    english, gold, gold_parses = (
        chosen(lines(experiment.corpus / f"test.{end}")) for end in ("en", "answers", "funql")
    )
    questions = [*(chosen(experiment.translations(system)) for system in systems), english]
    parses = list(map(experiment.parsed, questions))
    answers = [list(map(execute, text)) for text in parses]
    details = [score.details for score in smtfb.score(answers, [gold], "answer-f1", resamples=1, trials=1)]
    tokens = smtfb.load(experiment.parser()).read_output
    linearized = [[parse and tokens(parse) for parse in text] for text in (gold_parses, *parses)]
    columns = {
        "No.": range(1, len(questions) + 1),
        "System": [*systems, "English originals"],
        "Precision": [detail["precision"] for detail in details],
        "Recall": [detail["recall"] for detail in details],
        "Answer F1": compared(answers, gold, "answer-f1"),
        "Exact match": compared(linearized[1:], linearized[0], "exact"),
        "BLEU": [*compared(questions[:-1], english, "bleu", tokenized=True), ""],
    }
    print_table(f"{title} ({len(kept)})", list(columns), zip(*columns.values(), strict=True))


if __name__ == "__main__":
    recipe.run(main)
