"""The thesis's table 5.1 on German NLmaps v1: a general translator, tuned on whether the parse is the gold parse."""

from collections import Counter
from collections.abc import Callable, Sequence

import recipe
from grounding import SYSTEMS, Experiment, add_options, compared, general_translator
from recipe import lines, print_table
from smtfb.semantic.language import Language
from smtfb.semantic.trees import Tree

SKELETON = ("around", "area", "and", "or", "north", "east", "south", "west")
ARGUMENT_ERRORS = {"OSM tag": "keyval", "Question type": "qtype", "Distance": "maxdist"}
ERRORS = ("No parse", "Skeleton", "OSM tag", "of which only a name", "Question type", "Distance", "Other")


def main() -> None:
    options = add_options(recipe.options(__doc__, "work"))
    options.add_argument("--long", type=int, metavar="EPOCHS", help="add a REBOL run of this many epochs")
    options.add_argument("--seen", action="store_true", help="add a REBOL run whose parser has seen the questions")
    given = options.parse_args()
    corpus = given.data / "nlmaps-v1"
    experiment = Experiment(
        corpus,
        "mrl",
        given.work / "nlmaps",
        general_translator(given.data, given.work, given.jobs),
        {"language": "nlmaps"},
        {"parses": corpus / "train.mrl"},
        raw=True,
        jobs=given.jobs,
    )
    parsers = experiment.fold_parsers()
    costs = {name: experiment.tune(name, parsers, **SYSTEMS[name], epochs=given.epochs) for name in given.systems}
    if given.seen:
        name = "REBOL, not cross-fitted"
        costs[name] = experiment.tune(name, [experiment.parser()], algo="rebol", epochs=given.epochs)
    if given.long:
        name = f"REBOL, {given.long} epochs"
        costs[name] = experiment.tune(name, parsers, algo="rebol", epochs=given.long)
    language = Language.load("nlmaps")

    def judge(part: str) -> Callable[[int, str], bool]:
        gold = language.read_all(corpus / f"{part}.mrl")
        return lambda line, parse: bool(parse) and language.read(parse) == gold[line]

    print_scores(experiment, ["Baseline", *costs], language)
    experiment.print_reach(judge("test"))
    experiment.print_kindness(judge("train"))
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
    rows = []
    for name, text in zip(names, parses, strict=True):
        found = [
            errors(language.read(parse) if parse else None, right) for parse, right in zip(text, gold, strict=True)
        ]
        rows.append([name, *(sum(kind in kinds for kinds in found) for kind in ERRORS), sum(map(bool, found))])
    print_table("Errors", ["System", *ERRORS, "Wrong parses"], rows)


def errors(parse: Tree | None, gold: Tree) -> list[str]:
    """The kinds of the thesis's section 4.3.2. Only a parse with the right skeleton can have the later ones."""
    if parse is None:
        return ["No parse"]
    if parse == gold:
        return []
    if any(_nodes(parse, label).total() != _nodes(gold, label).total() for label in SKELETON):
        return ["Skeleton"]
    kinds = [kind for kind, label in ARGUMENT_ERRORS.items() if _nodes(parse, label) != _nodes(gold, label)]
    ours, theirs = _nodes(parse, "keyval"), _nodes(gold, "keyval")
    keys = [[tag.children[0].label for tag in only.elements()] for only in (ours - theirs, theirs - ours)]
    if keys[0] == keys[1] and set(keys[0]) == {"name"}:
        kinds.append("of which only a name")
    return kinds or ["Other"]


def _nodes(tree: Tree, label: str) -> Counter[Tree]:
    return Counter(node for node in tree.nodes() if node.label == label and not node.quoted)


if __name__ == "__main__":
    recipe.run(main)
