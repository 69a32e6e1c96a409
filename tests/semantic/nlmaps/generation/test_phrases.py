import pytest

from smtfb import InputError
from smtfb.semantic.nlmaps.generation.phrases import Kind, built_in_phrases, plural, read_phrases

WIKI = """== en ==
{| class="wikitable sortable"
|-
! Word / Phrase !! Key !! Value !! Operator !! Plural
|-
| Snake Pits || leisure || pit || - || Y
|-
| Snake Pit || leisure || pit || - || N
|-
| Snake Pits near || leisure || pit || near || Y
|}"""


@pytest.mark.parametrize(
    "table",
    [
        WIKI,
        "phrase,class,type,operator,plural\nSnake Pit in,leisure,pit,in,N\nSnake Pits,leisure,pit,-,Y",
        'Type;Class;Phrase\n\npit;leisure;"Snake  Pit"\n;;',
        "# Mine\ntags\tnouns\nleisure=pit\tsnake pit",
        "tags,nouns,activities\nleisure=pit,snake pit;,",
    ],
)
def test_formats(table):
    assert read_phrases(table.split("\n")) == [Kind((("leisure", "pit"),), ("snake pit",))]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "holds no phrases"),
        ("tags\tnouns", "holds no phrases"),
        ("pit,leisure,pit", "line 1: a table starts"),
        ("tags\tnouns\nleisure\tpit", "line 2: expected one or two tags"),
        ("tags;nouns\nleisure=pit;pit;hole", "line 2: more columns"),
        ('phrase,class,type\n"pit,leisure,pit', "line 2: cannot read"),
        ("phrase,class,type\npit,leisure", "line 2: expected a phrase"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(InputError, match=message):
        read_phrases(table.split("\n"))


def test_no_built_in_phrase_has_two_meanings():
    phrases = [phrase.lower() for kind in built_in_phrases() for phrase in (*kind.nouns, *kind.goods)]
    assert len(phrases) == len(set(phrases))


def test_plurals():
    nouns = ["bank", "bakery", "motorway", "church", "post box", "place to eat", "work of art", "roadworks"]
    assert ", ".join(map(plural, nouns)) == (
        "banks, bakeries, motorways, churches, post boxes, places to eat, works of art, roadworks"
    )
