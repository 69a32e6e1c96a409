"""The thesis's table 5.1 on German NLmaps v1: a general translator, tuned on whether the parse is the gold parse."""

from collections.abc import Sequence

import recipe
from grounding import Experiment, add_options, compared, general_translator
from recipe import lines, print_table
from smtfb.semantic.error_analysis import NAME, count_errors
from smtfb.semantic.language import Language


def main() -> None:
    options = add_options(recipe.options(__doc__, "work"))
    options.add_argument("--parser-pop-limit", type=int, default=4, help="while tuning; the test has the full search")
    given = options.parse_args()
    corpus = given.data / "nlmaps-v1"
    experiment = Experiment(
        corpus,
        "mrl",
        given.work / "nlmaps",
        general_translator(given.data, given.work, given.jobs),
        {"language": "nlmaps"},
        {"parses": corpus / "train.mrl", "parser_pop_limit": given.parser_pop_limit},
        raw=True,
        jobs=given.jobs,
    )
    costs = {name: experiment.tune(name, given.epochs) for name in given.systems}
    language = Language.load("nlmaps")
    gold = language.read_all(corpus / "train.mrl")
    print_scores(experiment, ["Baseline", *costs], language)
    experiment.print_kindness(lambda line, parse: bool(parse) and language.read(parse) == gold[line])
    experiment.print_costs(costs)


def print_scores(experiment: Experiment, systems: Sequence[str], language: Language) -> None:
    english, gold = lines(experiment.corpus / "test.en"), language.read_all(experiment.corpus / "test.mrl")
    names, questions = [*systems, "English originals"], [*map(experiment.translations, systems), english]
    parses = list(map(experiment.parsed, questions))
    columns = {
        "No.": range(1, len(names) + 1),
        "System": names,
        "Exact match": compared(parses, list(map(language.write, gold)), "exact"),
        "BLEU": [*compared(questions[:-1], english, "bleu", lowercase=True), ""],
    }
    print_table(f"Test questions ({len(gold)})", list(columns), zip(*columns.values(), strict=True))
    analyses = [count_errors(language, text, gold) for text in parses]
    rows = [
        [name, *found.kinds.values(), found.details["OSM tag"].get(NAME, 0), found.wrong]
        for name, found in zip(names, analyses, strict=True)
    ]
    print_table("Errors", ["System", *analyses[0].kinds, "OSM tag: a name", "wrong parses"], rows)


if __name__ == "__main__":
    recipe.run(main)
