import pytest

from smtfb.errors import InputError
from smtfb.semantic.error_analysis import count_errors, errors_of
from smtfb.semantic.language import Language

NLMAPS = Language.load("nlmaps")
GOLD = "query(around(center(nwr(keyval('name','A'))),search(nwr(keyval('k','v'))),maxdist(DIST_INTOWN)),qtype(count))"


@pytest.mark.parametrize(
    ("parse", "errors"),
    [
        (GOLD.replace(",", ", "), {}),
        ("", {"no parse": []}),
        (GOLD[:-1], {"invalid parse": []}),
        ("query(nwr(keyval('x','y')),qtype(latlong))", {"skeleton": []}),
        (GOLD.replace("'A'", "'B'"), {"OSM tag": ["name"]}),
        (GOLD.replace("'v'", "'w'").replace("count", "latlong"), {"OSM tag": ["other"], "question type": ["count"]}),
        (GOLD.replace("DIST_INTOWN", "50"), {"distance": ["DIST_INTOWN"]}),
        (GOLD.replace("INTOWN)", "INTOWN),topx(1)"), {"other": []}),
    ],
)
def test_the_kinds_of_the_thesis(parse, errors):
    assert errors_of(NLMAPS, parse, NLMAPS.read(GOLD)) == errors


def test_a_grammar_without_directives_tells_skeletons_from_names():
    language, gold = Language.load("recipes"), "count(recipes(main, with('a')))"
    parses = [gold, gold.replace("with", "without"), gold.replace("'a'", "'b'"), gold.replace("main", "any"), ""]
    found = count_errors(language, parses, [language.read(gold)] * 5)
    assert found[:3] == (5, 4, {"no parse": 1, "invalid parse": 0, "skeleton": 1, "name": 1, "other": 1})


def test_a_directive_with_an_unknown_symbol_is_refused():
    with pytest.raises(InputError, match="line 2: no rule has the symbol 'g'"):
        Language('<A> -> f(<A>) | x\n%part "title" f g')
