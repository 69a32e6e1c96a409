import pytest

from smtfb.errors import InputError
from smtfb.semantic.geoquery.facts import read_facts

STATE = "state('a','aa','x',1.5e+3,20,1,'x','y','z','w')."


def test_only_facts_are_read():
    text = rf"""/* A header. It's
    state(no). */
    :- module(geobase, [state/10]).
    {STATE} % it's a comment
    state(stateid(S)) :- state(S,_,_,_,_,_,_,_,_,_), X =.. [f, 0'a], (X) is 1.
    country(countryid(usa)).
    remark('anything', [1, f(x)]).
    river( 'st. john''s % /*' ,
           -12 , [ a , "b c", 'o\'d' ] ) .border(a,aa,[]).
    """
    assert read_facts(text.split("\n"), "facts") == [
        ("state", ["a", "aa", "x", 1500.0, 20, 1, "x", "y", "z", "w"]),
        ("river", ["st. john's % /*", -12, ["a", "b c", "o'd"]]),
        ("border", ["a", "aa", []]),
    ]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("city('a','aa','x').", r"expected ',', .* write city\(state, abbreviation, name, population\)"),
        ("city('a','aa','x',1,2).", r"expected '\)'"),
        ("city('a','aa','x','many').", "a number for the population"),
        ("city('a','aa','x',1e999).", "a number for the population"),
        ("city('a','aa',Boston,1).", "a name in apostrophes"),
        ("river('r',1,['a',]).", "a name in apostrophes"),
        ("river('r',1,[.", "a name in apostrophes"),
        ("# city('a','aa','x',1).", "starts with '#'"),
        ("city.", r"expected '\('"),
        ("city('a','aa','x,1).", "never closed"),
        ("/* city", "never closed"),
        ("city('a','aa','x',1)\nbig(X) :- city(X).", "no full stop"),
        ("big(X) :- small(X)\ncity('a','aa','x',1).", "no full stop"),
        ("city('a','aa',", "no full stop"),
    ],
)
def test_malformed_facts_name_their_line(line, problem):
    with pytest.raises(InputError, match=f"facts, line 2: .*{problem}"):
        read_facts([STATE, line], "facts")


def test_a_file_without_states_is_refused():
    with pytest.raises(InputError, match="has no fact state"):
        read_facts(["parent(tom, bob)."], "facts")
