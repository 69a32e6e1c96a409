import pytest

from copies import spelt
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.numerals import COMMA, NEGATED, POINT, read_numeral, scaled
from smtfb.semantic.parsing.rewrites import find_rewrites
from smtfb.semantic.parsing.words import Reader

LANGUAGE, READER = Language("<A> -> find($string) | within($number)"), Reader("en")


def copied(pairs):
    questions, trees = list(map(READER.question, pairs)), list(map(LANGUAGE.read, pairs.values()))
    return spelt(questions, find_rewrites(LANGUAGE, questions, trees, [{}] * len(pairs))[1])


def test_rewrites_need_two_examples():
    pairs = {
        "any Post Boxes": "find('post_box')",
        "some Bus Benches": "find('bus_bench')",
        "a few ponies": "find('pony')",
        "within 5km": "within(5000)",
        "at most 1.2 km": "within(1200)",
        "at minus 4": "within(-4)",
    }
    expected = [{"Post Boxes": "post_box"}, {"Bus Benches": "bus_bench"}, {}, {"5": "5000"}, {"1.2": "1200"}, {}]
    assert copied(pairs) == expected


def test_signs_groups_and_leading_zeros_are_one_notation():
    pairs = {"at -4": "within(-4)", "at 1,200 m": "within(1200)", "at 08": "within(8)"}
    assert copied(pairs) == [{"-4": "-4"}, {"1,200": "1200"}, {"08": "8"}]


@pytest.mark.parametrize(
    ("text", "start", "notation", "expected"),
    [
        ("-1,234,567.5 m", 0, POINT, (6, "-1234567.5")),
        ("\N{MINUS SIGN}0.5", 0, POINT, (2, "-0.5")),
        ("12 000", 0, POINT, (2, "12000")),
        ("1.234,5", 0, COMMA, (3, "1234.5")),
        ("minus 7", 1, NEGATED, (2, "-7")),
        ("7", 0, POINT, None),
        ("1,2345", 0, POINT, None),
        ("1,050", 2, POINT, None),
        ("3-4", 1, POINT, None),
        ("1.5", 0, COMMA, None),
    ],
)
def test_numerals(text, start, notation, expected):
    assert read_numeral(READER.question(text), start, notation) == expected


def test_scaling_moves_the_point():
    assert [scaled(text, 3) for text in ("1.5", "0.25", "1.2345", "-0.5")] == ["1500", "250", "1234.5", "-500"]
