"""Test questions for the OpenStreetMap recipes: NLmaps, the same with local names, and two sets in search style."""

import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from recipe import lines
from smtfb.pipeline.databases import open_osm
from smtfb.semantic.language import Language
from smtfb.semantic.nlmaps.generation.phrases import built_in_phrases
from smtfb.semantic.nlmaps.generation.survey import Survey
from smtfb.semantic.trees import Tree

Pairs = list[tuple[str, str]]

NLMAPS = Language.load("nlmaps")
RESPELT = {"WALKDING_DIST": "WALKING_DIST", "City of Edinburgh": "Edinburgh"}
DISAMBIGUATING_KEYS = {"de:place", "is_in:country", "de:amtlicher_gemeindeschluessel", "place"}
FUNCTION_WORDS = re.compile(
    r"(?i)\b(?:a|all|an|any|are|be|can|could|do|does|exist|find|found|give|i|in|is|list|located|locations?|me|of"
    r"|please|tell|that|the|there|what|where|would|you)\b|[?!.,]"
)


def nlmaps(folder: Path, part: str) -> Pairs:
    """In version 2's conventions, which leave it to the database to tell places of one name apart."""
    trees = (_plain(tree) for tree in NLMAPS.read_all(lines(folder / f"{part}.mrl")))
    return list(zip(lines(folder / f"{part}.en"), map(NLMAPS.write, trees), strict=True))


def localised(pairs: Pairs, database: Path) -> Pairs:
    """The pairs that spell out their names, with the extract's areas and well-known places put in."""
    extract, rng = open_osm(database), random.Random(1)
    with extract.selector() as selector:
        survey = Survey(selector, built_in_phrases())
    places = list(dict.fromkeys(place.name for place in survey.places if place.noun))[:200]
    trees = [NLMAPS.read(parse) for _, parse in pairs]
    towns = {name for tree in trees for node in tree.nodes() if node.label == "area" for name in names_in(node)}
    found = []
    for (question, _), tree in zip(pairs, trees, strict=True):
        names = names_in(tree)
        if all(question.count(name) == 1 for name in names):
            areas = [extract.default_area, *rng.sample(sorted(survey.areas), 3)]
            if towns.issuperset(names):
                areas = areas[rng.randrange(2) :]
            local = {name: areas.pop(0) if name in towns else rng.choice(places) for name in names}
            found.append((_replaced(question, local), NLMAPS.write(renamed(tree, local))))
    return found


def shortened(pairs: Pairs) -> Pairs:
    """Questions for locations and counts, in lower case and without function words (Lawrence 2018, section 3.4.1)."""
    found = []
    for question, parse in pairs:
        if parse.endswith(("qtype(latlong))", "qtype(count))")):
            names = names_in(NLMAPS.read(parse))
            pieces = re.split(f"({'|'.join(map(re.escape, names))})", question) if names else [question]
            kept = (piece if piece in names else FUNCTION_WORDS.sub(" ", piece) for piece in pieces)
            found.append((" ".join("".join(kept).lower().split()), parse))
    return found


def model_labelled() -> Pairs:
    rows = (line.split("\t") for line in lines(Path(__file__).with_name("osm_search_questions.tsv")) if line[0] != "#")
    return [(question, parse) for question, parse in rows]


def _plain(tree: Tree) -> Tree:
    children = tree.children
    if tree.label in ("area", "nwr") and children and names_in(children[0]):
        children = tuple(child for child in children if child.children[0].label not in DISAMBIGUATING_KEYS)
    return Tree(RESPELT.get(tree.label, tree.label), tuple(map(_plain, children)), tree.quoted)


def names_in(tree: Tree) -> Sequence[str]:
    values = (node.children[1] for node in tree.nodes() if node.label == "keyval" and node.children[0].label == "name")
    return list(dict.fromkeys(leaf.label for value in values for leaf in value.nodes() if leaf.quoted))


def _replaced(question: str, names: Mapping[str, str]) -> str:
    return re.sub("|".join(map(re.escape, names)), lambda match: names[match[0]], question) if names else question


def renamed(tree: Tree, names: Mapping[str, str]) -> Tree:
    label = names.get(tree.label, tree.label) if tree.quoted else tree.label
    return Tree(label, tuple(renamed(child, names) for child in tree.children), tree.quoted)
