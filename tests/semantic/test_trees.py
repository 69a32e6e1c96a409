import random

import pytest

from smtfb.semantic.spelling import Spelling
from smtfb.semantic.trees import MAX_DEPTH, ParseError, Tree, read_tree, write_tree


def test_spaces_outside_strings_mean_nothing():
    expected = Tree("f", (Tree("g", (Tree("1"),)), Tree(" it's (so) ", quoted=True)))
    assert read_tree("  f ( g(1) ,' it's (so) ' ) ") == expected
    assert write_tree(expected, ", ") == "f(g(1), ' it's (so) ')"


def test_any_string_survives_printing():
    rng = random.Random(1)
    for _ in range(3000):
        a, b = (Tree("".join(rng.choices("'\\,() n\n\ra", k=rng.randrange(6))), quoted=True) for _ in "ab")
        for tree in (a, Tree("f", (a, b))):
            text = write_tree(tree)
            assert read_tree(text) == tree
            assert "\n" not in text


def test_any_string_is_one_token_even_with_overlapping_spellings():
    spelling = Spelling({" ": "_", ",": "XX", "X": "YZ", "]": "^"})
    rng = random.Random(1)
    pieces = [*" _,XYZ]^\\\t\u2028a", r"\u{20}"]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(1, 7)))
        word = spelling.encode(text)
        assert word.split() == [word]
        assert spelling.decode(word) == text


@pytest.mark.parametrize(
    ("text", "column", "problem"),
    [
        ("", 1, "found the end of the line"),
        ("f(a", 4, "bracket that closes 'f'"),
        ("f(a))", 5, "the parse is complete"),
        ("f(a, )", 6, "expected a symbol"),
        ("f(a b)", 5, "expected a comma"),
        ("f(a, 'b)", 6, "never ends"),
        ("f(" * 100_000, 2 * MAX_DEPTH + 1, "levels deep"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_errors_give_the_column(text, column, problem):
    with pytest.raises(ParseError, match=f"column {column}: .*{problem}"):
        read_tree(text)
