import random

import pytest

from smtfb.metrics.answers import same_answer
from smtfb.semantic.geoquery.facts import read_facts
from smtfb.semantic.geoquery.funql import Geobase
from smtfb.semantic.language import Language
from smtfb.semantic.trees import MAX_DEPTH, Tree
from smtfb.text.lines import TextFile

FACTS = """
country('land',9000,700).
state('a','aa','x',100.0,50,1,'x','x','x','x'). state('b b','bb','y',400.0,50,2,'x','x','x','x').
state('c','cc','tiny',300.0,20,3,'x','x','x','x'). state('d','dd','z',50.0,90,4,'x','x','x','x').
city('a','aa','x',200000). city('b b','bb','x',150000). city('b b','bb','y',900). city('d','dd','z',300000).
river('r',800,['a','b b','b b','c']). river('s',750,['b b']).
border('a','aa',['b b']). border('b b','bb',['a','c']). border('c','cc',['b b']). border('d','dd',[]).
highlow('a','aa','p',900,'sea',0). highlow('b b','bb','q',700,'bank',30). highlow('c','cc','t',20,'bank',10).
mountain('a','aa','peak p',900). mountain('a','aa','m',800).
lake('l',6000,['a','c']). lake('k',10,['c']).
"""
DATABASE = Geobase(read_facts([FACTS], "facts"))

# The same world, written out as printed terms, in the order that breaks ties.
LAND, A, B, C, D = "countryid(land)", "stateid(a)", "stateid('b b')", "stateid(c)", "stateid(d)"
XA, XB, Y, Z, TINY = "cityid(x,aa)", "cityid(x,bb)", "cityid(y,bb)", "cityid(z,dd)", "cityid(tiny,cc)"
R, S, L, K = "riverid(r)", "riverid(s)", "lakeid(l)", "lakeid(k)"
P, SEA, Q, BANK, T, M = (f"placeid({name})" for name in ["p", "sea", "q", "bank", "t", "m"])
THINGS = [LAND, A, B, C, D, XA, XB, Y, Z, R, S, P, SEA, Q, BANK, T, M, L, K, TINY]
IS = {
    **{"country": [LAND], "state": [A, B, C, D], "city": [XA, XB, Y, Z], "capital": [XA, Y, TINY, Z]},
    **{"river": [R, S], "place": [P, SEA, Q, BANK, T], "mountain": [P, Q, T, M], "lake": [L, K]},
    "major": [XA, Z, R, L],
}
FLOWS = [(R, A), (R, B), (R, C), (S, B), (R, LAND), (S, LAND)]
INSIDE = {A: [XA, P, SEA, M, L], B: [XB, Y, Q, BANK], C: [TINY, T, BANK, L, K], D: [Z], LAND: THINGS[1:]}
HOLDS = {
    "loc": FLOWS + [(thing, region) for region, things in INSIDE.items() for thing in things],
    "traverse": FLOWS,
    "next_to": [(A, B), (B, A), (B, C), (C, B)],
    "capital": [(A, XA), (B, Y), (C, TINY), (D, Z)],
    "high_point": [(A, P), (B, Q), (C, T), (LAND, P)],
    "low_point": [(A, SEA), (B, BANK), (C, BANK), (LAND, SEA)],
}
PAIRS = {f"{name}_1": pairs for name, pairs in HOLDS.items()}
PAIRS |= {f"{name}_2": [(y, x) for x, y in pairs] for name, pairs in HOLDS.items()}
CITIZENS = [(XA, 200000), (XB, 150000), (Y, 900), (Z, 300000)]
HAS = {
    "population_1": [(LAND, 9000), (A, 100), (B, 400), (C, 300), (D, 50), *CITIZENS],
    "area_1": [(LAND, 700), (A, 50), (B, 50), (C, 20), (D, 90), (L, 6000), (K, 10)],
    "density_1": [(LAND, 9000 / 700), (A, 2), (B, 8), (C, 15), (D, 50 / 90)],
    "elevation_1": [(P, 900), (SEA, 0), (Q, 700), (BANK, 30), (BANK, 10), (T, 20), (M, 800)],
    "len": [(R, 800), (S, 750)],
}
HAS["size"] = HAS["area_1"] + HAS["elevation_1"] + HAS["len"] + CITIZENS
BEST = {"largest": (max, "size"), "highest": (max, "elevation_1"), "longest": (max, "len")}
BEST |= {"smallest": (min, "size"), "lowest": (min, "elevation_1"), "shortest": (min, "len")}
NAMES = {"StateName": ["a", "b b", "c", "d", "e"], "CityName": ["x", "y"], "StateAbbrev": ["aa", "bb"]}
NAMES |= {"RiverName": ["r", "s"], "PlaceName": ["bank", "q", "m"], "CountryName": ["land"], "Num": ["0", "30"]}


def best(pick, scored):
    scored = sorted(scored, key=lambda pair: THINGS.index(pair[0]))
    return [pick(scored, key=lambda pair: pair[1])[0]] if scored else []


def denote(tree):
    """Asks of each thing in turn whether it satisfies the expression."""
    label, children = tree.label, tree.children
    if not children:
        return THINGS if label == "all" else [int(label)]
    if label.endswith("id"):
        start = label + "(" + ",".join(child.label for child in children).removesuffix("_")
        return [x for x in THINGS if x.replace("'", "").startswith(start if start[-1] == "," else start + ")")]
    if label.endswith("_one"):
        among = denote(children[0].children[0])
        return best(BEST[label[:-4]][0], [(x, n) for x, n in HAS[children[0].label] if x in among])
    inner = denote(children[0])
    if label in ("most", "fewest"):
        relation = children[0]
        while relation.label in IS and relation.children[0].children:
            relation = relation.children[0]
        pairs = PAIRS[relation.label]
        others = denote(relation.children[0])
        return best(max if label == "most" else min, [(x, sum((y, x) in pairs for y in others)) for x in inner])
    if label in BEST:
        pick, measure = BEST[label]
        if inner and not isinstance(inner[0], str):
            return [pick(inner)]
        return best(pick, [(x, n) for x, n in HAS[measure] if x in inner])
    if label in HAS:
        return [n for x, n in HAS[label] if x in inner]
    if label in ("count", "sum"):
        return [len(inner) if label == "count" else sum(inner)]

    def exceeds(x, y):
        values = HAS["len" if label == "longer" else "elevation_1"]
        return any(m > n for a, m in values for b, n in values if (a, b) == (x, y))

    tests = {
        "each": lambda x: x in inner,
        "exclude": lambda x: x in inner and x not in second,
        "intersection": lambda x: x in inner and x in second,
        "elevation_2": lambda x: any((x, n) in HAS["elevation_1"] for n in inner),
        **dict.fromkeys(["higher_2", "lower_1", "longer"], lambda x: any(exceeds(x, y) for y in inner)),
        **dict.fromkeys(["higher_1", "lower_2"], lambda x: any(exceeds(y, x) for y in inner)),
        **dict.fromkeys(IS, lambda x: x in inner and x in IS[label]),
        **dict.fromkeys(PAIRS, lambda x: any((y, x) in PAIRS[label] for y in inner)),
    }
    second = denote(children[1]) if len(children) == 2 else []
    return list(filter(tests[label], THINGS))


def test_random_parses_equal_a_brute_force_reading():
    language, rng = Language.load("geoquery"), random.Random(1)
    by_type = {type_: [p for p in language.productions if p.type == type_] for type_ in language.types}

    def draw(type_, depth):
        ending = [p for p in by_type[type_] if p.label.endswith("id") or not p.children]
        production = rng.choice(ending if depth <= 0 and ending else by_type[type_])
        label = rng.choice(NAMES[type_]) if production.is_open else production.label
        return Tree(label, tuple(draw(child, depth - 1) for child in production.children), production.quoted)

    exercised = set()
    for _ in range(6000):
        tree = draw(language.start, rng.randrange(2, 6))
        answer = DATABASE.execute(language.write(tree))
        try:
            expected = denote(tree.children[0])
        except KeyError:  # `most` or `fewest` with no relation to count.
            assert answer == ""
            continue
        assert same_answer(answer, f"[{','.join(map(str, expected))}]"), language.write(tree)
        if expected:
            exercised.update(node.label for node in tree.nodes())
    assert exercised >= {production.label for production in language.productions if production.children}


@pytest.mark.parametrize(
    "parse",
    [
        *["", "answer", "state(all)", "answer(all)", "answer(state(all)", "answer(state(all), state(all))"],
        *["answer(town(all))", "answer(state(3))", "answer(sum(state(all)))", "answer(stateid(state(all)))"],
        *["answer(cityid('x'))", "answer(exclude(state(all)))", "answer(largest_one(state(all)))", "answer(1e999)"],
        pytest.param("answer(" + "state(" * 10_000, id="deep"),
        pytest.param("answer(" + "state(" * 200, id="too deep"),
        pytest.param(f"answer(stateid('{'a' * 10_000}'))", id="too long"),
    ],
)
def test_what_is_not_funql_gives_an_empty_line_and_a_reason(parse):
    reply = DATABASE.reply(parse)
    assert DATABASE.execute(parse) == reply.text == ""
    assert reply.problem_kind == ("too_large" if len(parse) > 10_000 else "invalid")


@pytest.mark.parametrize(
    ("expression", "items"),
    [("cityid('x', _)", ["x, aa", "x, bb"]), ("len(river(all))", ["750", "800"]), ("stateid('e')", [])],
)
def test_a_reply_has_its_items_in_plain_words(expression, items):
    reply = DATABASE.reply(f"answer({expression})")
    assert [item.text for item in reply.parts[0].items] == items
    assert reply.text == DATABASE.execute(f"answer({expression})")


def test_nested_superlatives_evaluate_their_argument_once():
    levels = (MAX_DEPTH - 3) // 3
    assert DATABASE.execute(f"answer({'most(state(next_to_2(' * levels}stateid('b b'){')))' * levels})") == f"[{B}]"


def test_nonsense_never_raises():
    rng = random.Random(1)
    labels = sorted({production.label for production in Language.load("geoquery").productions})

    def draw(depth):
        if depth == 0:
            return rng.choice(["all", "0", "_", "'a'", "state(all)", "place(all)", "cityid('x', _)"])
        return f"{rng.choice(labels)}({','.join(draw(depth - 1) for _ in range(rng.choice([1] * 9 + [2])))})"

    for database in (DATABASE, Geobase(read_facts([FACTS], "facts"), original_faults=True)):
        assert {database.execute(f"answer({draw(rng.randrange(5))})")[:1] for _ in range(5000)} == {"", "["}


@pytest.mark.parametrize(
    ("original_faults", "as_published", "agreeing"),
    [(False, False, 750), (False, True, 775), (True, False, 785), (True, True, 810)],
)
def test_gold_answers(data, original_faults, as_published, agreeing):
    """The figures of docs/geoquery.md. The published answers come from facts that give Montana 786.7 people."""
    folder = data / "geoquery"
    lines = [line.replace("786.7e+3", "786.7") if as_published else line for line in TextFile(folder / "geobase.pl")]
    database = Geobase(read_facts(lines, "geobase.pl"), original_faults=original_faults)
    agree = [
        same_answer(database.execute(parse), gold)
        for part in ("train", "test")
        for parse, gold in zip(TextFile(folder / f"{part}.funql"), TextFile(folder / f"{part}.answers"), strict=True)
        if not gold.startswith("[]")
    ]
    assert (sum(agree), len(agree)) == (agreeing, 810)
