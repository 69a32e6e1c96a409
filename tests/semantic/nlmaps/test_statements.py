from collections import defaultdict

import pytest

from smtfb.semantic.language import Language
from smtfb.semantic.nlmaps.statements import KINDS, judged_fields, statements_of
from smtfb.text.lines import TextFile

NLMAPS = Language.load("nlmaps")
PARIS = "area(keyval('name','Paris'))"
SQUARE = "nwr(keyval('name','Place de la République'))"
PARKING = "nwr(keyval('amenity','parking'))"
AROUND = f"around(center({PARIS},{SQUARE}),search({PARKING}),maxdist(WALKING_DIST)"
FIGURE = f"query({AROUND}),qtype(findkey('name')))"
RARE = [
    f"query(north({AROUND},topx(2))),qtype(count,nodup(findkey(and('name','fee')))))",
    f"query(around(center({PARIS}),search({PARIS},{PARKING}),maxdist(250)),qtype(least(topx(3))))",
    f"dist(query({AROUND}),qtype(latlong)),query({AROUND}),qtype(latlong(topx(1)))),for('car'))",
    "query(nwr(keyval('keyval',or('findkey','*'))),qtype(findkey('around',topx(1))))",
]


def statements(parse):
    return statements_of(NLMAPS, NLMAPS.read(parse))


def claims(parse):
    return {statement.claim for statement in statements(parse)}


def assert_partition(tree):
    found = statements_of(NLMAPS, tree)
    assert sorted(at for statement in found for at in statement.tokens) == list(range(len(NLMAPS.linearize(tree))))
    assert len({statement.claim for statement in found}) == len(found)
    assert all(statement.text and statement.kind in KINDS for statement in found)


def test_the_form_of_figure_8_3():
    tokens = NLMAPS.linearize(NLMAPS.read(FIGURE))
    assert [(each.kind, each.text, " ".join(tokens[at] for at in each.tokens)) for each in statements(FIGURE)] == [
        ("Town", "Paris", "area@1 keyval@2 name@0 Paris@s"),
        (
            "Reference Point",
            "name: Place de la République",
            "center@2 nwr@1 keyval@2 name@0 Place€de€la€République@s",
        ),
        ("POI(s)", "amenity: parking", "search@1 nwr@1 keyval@2 amenity@0 parking@s"),
        ("Question Type", "What is the name?", "query@2 qtype@1 findkey@1 name@s"),
        ("Proximity", "Around or near", "around@3"),
        ("Distance", "Walking distance", "maxdist@1 WALKING_DIST@0"),
    ]


def test_all_eight_types_and_their_tags():
    found = statements(RARE[0])
    assert tuple(statement.kind for statement in found) == KINDS
    assert [statement.tags for statement in found[2:]] == [
        [("amenity", "parking")],
        [("name", "*"), ("fee", "*")],
        *[[]] * 4,
    ]


@pytest.mark.parametrize("parse", RARE)
def test_rare_shapes_give_each_token_to_one_statement(parse):
    assert_partition(NLMAPS.read(parse))


def test_a_claim_does_not_depend_on_the_rest_of_the_parse():
    assert claims(f"query({PARIS},{PARKING},qtype(findkey('name')))") < claims(FIGURE)
    assert claims(FIGURE.replace("WALKING", "WALKDING")) == claims(FIGURE)


def test_swapping_two_places_changes_the_claims():
    swapped = FIGURE.replace(SQUARE, "?").replace(PARKING, SQUARE).replace("?", PARKING)
    assert len(claims(swapped) - claims(FIGURE)) == 2
    ends = [f"query({PARIS},{place},qtype(latlong))" for place in (SQUARE, PARKING)]
    assert len(claims("dist({},{})".format(*ends)) - claims("dist({1},{0})".format(*ends))) == 2


def test_claims_pin_down_the_corpus_parses_up_to_order(data):
    parses = {*TextFile(data / "nlmaps-v1/train.mrl"), *TextFile(data / "nlmaps-v2/dev.mrl.gz")}
    by_claims = defaultdict(set)
    for tree in map(NLMAPS.read, parses):
        assert_partition(tree)
        tokens = sorted(token.replace("WALKDING", "WALKING") for token in NLMAPS.linearize(tree))
        by_claims[frozenset(statement.claim for statement in statements_of(NLMAPS, tree))].add(tuple(tokens))
    assert {len(bags) for bags in by_claims.values()} == {1}


def test_verdicts_become_rewards():
    tree = NLMAPS.read(f"query({PARIS},{PARKING},qtype(count))")
    town, objects, question = (statement.claim for statement in statements_of(NLMAPS, tree))
    assert judged_fields(NLMAPS, tree, {town: True, objects: False, "another": True}) == {
        "reward": 0,
        "token_rewards": [0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0],
        "statements": [{"claim": town, "right": True}, {"claim": objects, "right": False}],
    }
    complete = judged_fields(NLMAPS, tree, dict.fromkeys((town, objects, question), True))
    assert (complete["reward"], complete["token_rewards"]) == (1, [1] * 11)
    assert judged_fields(NLMAPS, tree, {town: True})["reward"] == pytest.approx(1 / 3)


def test_other_languages_have_no_statements():
    geoquery = Language.load("geoquery")
    assert statements_of(geoquery, geoquery.read("answer(state(all))")) == []
