import pytest

from smtfb.metrics.answers import answer_scores, is_empty_answer, parse_answer, same_answer
from smtfb.text.lines import TextFile


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("[stateid(texas),stateid(utah)]", "[stateid(utah), stateid('texas'),stateid(utah)] ", True),
        ("[cityid(a,b),cityid(c,d)]", "[cityid(a,d),cityid(c,b)]", False),
        ("[stateid(red)]", "[riverid(red)]", False),
        ("['a,b']", "[a,b]", False),
        (r"['it\'s']", "['it''s']", True),
        ("[2520000.0,-85]", "[-85.0,2.52e6]", True),
        ("[0.3333333333333333]", "[0.333333333333333]", True),
        ("[0.33]", "[0.333]", False),
        ("[9007199254740993]", "[9007199254740992]", False),
        ("[5]", "['5']", False),
        ("[]", "[ ]", True),
        ("[]", "[].", True),
        ("[]", "", False),
        ("", "", False),
        ("a, b", "a, b", True),
        ("a, b", "b, a", False),
        ("[a(,b]", "[a(,b]", True),
        ("[a],[b]", "[b],[a]", False),
        pytest.param(f"[{'9' * 10**5}]", "[" + "'" * 100_001 + "]", False, id="giant"),
    ],
)
def test_same_answer(a, b, same):
    assert same_answer(a, b) == same_answer(b, a) == same


def test_an_empty_answer_is_not_a_failure():
    assert [is_empty_answer(text) for text in ("[]", " [ ] ", "", "[0]")] == [True, True, False, False]


def test_a_map_finds_nothing_with_zero_or_no():
    assert all(map(is_empty_answer, ["0", "no", "no and 0", " and ", "0 and 0 "]))
    assert not any(map(is_empty_answer, ["10", "yes", "no and 3", "0.5", "Nono", "sand"]))


def test_on_a_map_an_empty_line_answers_an_empty_gold_line():
    assert answer_scores(["3", "", "", "0"], ["3", "", "Vaduz", ""]) == pytest.approx((2 / 3, 2 / 4, 4 / 7))


def test_failures_lower_recall_but_not_precision():
    assert answer_scores(["[a]", "[]", "[x]", "", ""], ["[a]", "[]", "[c]", "[d]", ""]) == pytest.approx(
        (2 / 3, 2 / 5, 1 / 2)
    )
    assert answer_scores([""], ["[a]"]) == (0, 0, 0)


def test_every_gold_answer_of_geoquery_is_a_set(data):
    assert all(isinstance(parse_answer(line), frozenset) for line in TextFile(data / "geoquery/train.answers"))
