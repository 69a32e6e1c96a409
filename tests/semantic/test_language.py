import itertools

import pytest

from smtfb.errors import InputError
from smtfb.semantic.language import Language, Name
from smtfb.semantic.trees import MAX_DEPTH, ParseError, Tree
from smtfb.text.lines import TextFile

NLMAPS, GEOQUERY, RECIPES = map(Language.load, ["nlmaps", "geoquery", "recipes"])


def round_trip(language, parse):
    tokens = " ".join(language.linearize(language.read(parse)))
    assert language.write(language.delinearize(tokens.split())) == parse
    return tokens


@pytest.mark.parametrize("part", ["train", "dev", "test"])
def test_nlmaps_v2_is_linearised_as_published(data, part):
    parses, published = (list(TextFile(data / "nlmaps-v2" / f"{part}.{form}.gz")) for form in ("mrl", "lin"))
    assert [round_trip(NLMAPS, parse) for parse in parses] == published


@pytest.mark.parametrize(
    ("language", "pattern", "count"), [(NLMAPS, "nlmaps-v1/*.mrl", 2380), (GEOQUERY, "geoquery/*.funql", 880)]
)
def test_corpora_survive_the_round_trip(data, language, pattern, count):
    assert len([round_trip(language, parse) for path in data.glob(pattern) for parse in TextFile(path)]) == count


@pytest.mark.parametrize(
    "name",
    ["McDonald's", "Rundfunk (SWR)", "a,b", "x@y", "x@2", "5€", "<b>", "SAVEAPO", "a_b c", "a','b", "')", "\t\\", ""],
)
@pytest.mark.parametrize(
    ("language", "frame"),
    [(NLMAPS, "query(nwr(keyval('name','?')),qtype(count))"), (GEOQUERY, "answer(cityid('?', _))")],
)
def test_names_with_any_character_survive(language, frame, name):
    def fill(tree):
        return tree._replace(label=name if tree.label == "?" else tree.label, children=tuple(map(fill, tree.children)))

    tree = fill(language.read(frame))
    round_trip(language, language.write(tree))
    assert language.read(language.write(tree)) == tree
    assert [found.text for found in language.names(tree)] == [name]


def test_the_example_of_the_manual():
    parse = "list(recipes(dessert, and(with('brown sugar'), ready_in(1.5, 'hours'))), first(3))"
    tokens = "list@2 recipes@2 dessert@0 and@2 with@1 brown_sugar@s ready_in@2 1.5@0 hours@s first@1 3@0"
    assert round_trip(RECIPES, parse) == tokens
    assert RECIPES.names(RECIPES.read(parse)) == [Name(5, "Ingredient", "brown sugar")]


def test_validity_equals_enumerating_the_language():
    language = Language("<S> -> f(<A>, <B>?) | <B>\n<A> -> a | g(h(<S>)) | <S>\n<B> -> b | g(<B>) | $integer")

    def derive(type_, depth):
        if depth == 0:
            return set()
        b = {("b@0",), ("7@0",)} | {("g@1", *x) for x in derive("B", depth - 1)}
        if type_ == "B":
            return b
        below = derive("A", depth - 1)
        s = b | {("f@1", *x) for x in below} | {("f@2", *x, *y) for x in below for y in derive("B", depth - 1)}
        if type_ == "A":
            s |= {("a@0",)} | {("g@1", "h@1", *x) for x in derive("S", depth - 1)}
        return {tokens for tokens in s if len(tokens) <= 5}

    alphabet = ["f@1", "f@2", "g@1", "h@1", "a@0", "b@0", "7@0", "7@s", "a"]
    sequences = [tokens for length in range(6) for tokens in itertools.product(alphabet, repeat=length)]
    for type_ in "SAB":
        assert {tokens for tokens in sequences if type_ in language.types_of_tokens(tokens)} == derive(type_, 5)
    assert {tokens for tokens in sequences if language.delinearize(tokens)} == derive("S", 5)


def test_types_of_subtrees():
    assert GEOQUERY.types_of(Tree("riverid", (Tree("red", quoted=True),))) == {"River", "Things"}
    assert GEOQUERY.types_of_tokens(["len@1", "river@1", "all@0"]) == {"RiverMeasure", "Num"}


def test_tokens_and_text_have_the_same_depth_limit():
    language = Language("<S> -> f(<S>) | a")
    tokens = round_trip(language, "f(" * (MAX_DEPTH - 1) + "a" + ")" * (MAX_DEPTH - 1)).split()
    assert language.delinearize(["f@1", *tokens]) is None
    with pytest.raises(ParseError, match="levels deep"):
        language.read("f(" * MAX_DEPTH + "a" + ")" * MAX_DEPTH)


@pytest.mark.parametrize(
    ("parse", "message"),
    [
        ("count(recipes(soup))", "column 15: recipes does not allow 'soup' here; it allows any, dessert, main"),
        ("count(recipes(any, with(egg)))", r"column 25: .* it allows \$string"),
        ("list(recipes(any), first(1.5))", r"column 26: .* it allows \$integer"),
        ("count(recipes(any), first(1))", r"column 1: .*'count' with 2 argument.* it allows count\(_\)"),
        ("count(recipes(any)", "column 19: expected a comma"),
    ],
)
def test_a_bad_parse_is_named_by_file_line_and_column(tmp_path, parse, message):
    (tmp_path / "parses").write_text(f"count(recipes(any))\n{parse}\n")
    with pytest.raises(InputError, match=f"parses, line 2, {message}"):
        RECIPES.read_all(tmp_path / "parses")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "has no rules"),
        ("<S> -> a\nS -> b", "line 2: cannot read"),
        ("| a", "line 1: cannot read"),
        ("<S> -> a\n | f(<T>)", "line 2: <T> has no rule"),
        ("<S> -> f(<S>)", "line 1: no tree of type <S> ever ends"),
        ("<S> -> a | f(b", "line 1, column 15: expected a comma"),
        ("<S> -> $text", r"line 1: cannot use '\$text'"),
        ("<S> -> <S>+ | a", r"line 1: cannot use '<S>\+'"),
        ("<S> -> a | f(" + ",".join(["<S>?"] * 40) + ")", "optional children"),
        ("%start <S>\n<S> -> a", "line 1: .* a directive looks like"),
        ("%names <S>\n<S> -> a", "line 1: %names is for strings"),
        ('%escape " " _\n%escape "," __\n<S> -> a', "line 2: .* mistaken for an earlier escape"),
    ],
)
def test_bad_grammars(text, message):
    with pytest.raises(InputError, match=message):
        Language(text, "mine.cfg")


def test_a_grammar_file_and_its_stored_text(tmp_path):
    (tmp_path / "mine.cfg").write_bytes("\ufeff<S> -> f('a|#b') # remark\r\n | g(h(é))".encode())
    language = Language(Language.load(tmp_path / "mine.cfg").text)
    assert round_trip(language, "f('a|#b')") == "f@1 a|#b@s"
    assert round_trip(language, "g(h(é))") == "g@1 h@1 é@0"
    with pytest.raises(InputError, match="one of: geoquery, nlmaps, recipes"):
        Language.load("nlmap")
