import pytest

from copies import spelt
from smtfb.errors import InputError
from smtfb.semantic.language import Language
from smtfb.semantic.parsing.aliases import find_names
from smtfb.semantic.parsing.names import Listed, read_names
from smtfb.semantic.parsing.words import Reader

GEOQUERY, READER = Language.load("geoquery"), Reader("en")
HEADER = "type\tconstant\ten\tde"


def test_a_list_is_one_name_a_line_or_a_table():
    assert read_names(["New York", "", " Ohio "], GEOQUERY, "en") == [("New York",) * 2 + ("",), ("Ohio", "Ohio", "")]
    table = [HEADER, "StateName\tca\tcalifornia\tkalifornien", "CityName\treno", "Num\t0\tsea level\tnull"]
    city = Listed("reno", "reno", "CityName")
    assert read_names(table, GEOQUERY, "de") == [Listed("kalifornien", "ca", "StateName"), city]
    assert read_names(table, GEOQUERY, "fr") == [Listed("ca", "ca", "StateName"), city]


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (["Type;Constant", "CityName;new\u00a0york"], "new york"),
        (["type,constant", 'CityName,"a,b"', ","], "a,b"),
        (['"type"\t"constant"', '"CityName"\t"a"'], "a"),
        (["type\tconstant", 'CityName\t"a" b'], '"a" b'),
    ],
)
def test_tables_as_spreadsheets_save_them(lines, name):
    assert read_names(lines, GEOQUERY, "en") == [(name, name, "CityName")]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["StateName\tohio"], "line 1: a list with columns starts with the header"),
        ([HEADER, "ohio"], "line 2: expected the columns"),
        ([HEADER, ""], "holds no names"),
        (["type,constant", 'CityName,"open'], "line 2: .*one row a line"),
        ([HEADER, "Statename\tohio"], "line 2: 'Statename' is no type; geoquery's names are: CityName"),
    ],
)
def test_a_bad_list_is_refused(lines, message):
    with pytest.raises(InputError, match=message):
        read_names(lines, GEOQUERY, "en")


def test_names_are_found_by_spelling_by_the_list_or_by_company():
    pairs = {
        "where is Washington in Washington": "loc_1(cityid('washington', 'wa'))",
        "how big is the Big Apple": "size(cityid('new york', _))",
        "where is the Big Apple": "loc_1(cityid('new york', _))",
        "who lives in the Big Apple today": "population_1(cityid('new york', _))",
        "how big is the largest state": "size(largest(state(loc_2(countryid('usa')))))",
    }
    questions, trees = list(map(READER.question, pairs)), [GEOQUERY.read(f"answer({p})") for p in pairs.values()]
    copies = find_names(GEOQUERY, READER, questions, trees, [Listed("washington", "wa", "StateAbbrev")])
    assert [copy[:3] for copy in copies[0].values()] == [(2, 3, "washington"), (4, 5, "wa")]
    assert spelt(questions, copies)[1:] == [{"Big Apple": "new york"}] * 3 + [{}]
