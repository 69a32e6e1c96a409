"""Languages that are unlike the built-in ones need nothing but their grammar."""

import random

import pytest

import smtfb
from smtfb.errors import InputError
from smtfb.semantic.language import Language

TABLES = """
%names <Text>
<Query>  -> select(<Column>, where(<Test>))
<Column> -> * | name | age
<Test>   -> >(balance, $number) | <=(balance, $number) | =(note, <Text>)
<Text>   -> $string
"""


def table_pairs(count, seed):
    rng, pairs = random.Random(seed), []
    for _ in range(count):
        words, column = rng.choice([("everything", "*"), ("names", "name"), ("ages", "age")])
        number = rng.choice([rng.randint(-999, -1), rng.randint(0, 999), rng.randint(1000, 10**7)])
        text = " ".join("".join(rng.choices("bdklmaeiou", k=5)) for _ in range(rng.randint(1, 4)))
        condition, test = rng.choice(
            [
                (f"over {number:,}", f">(balance,{number})"),
                (f"up to {number:,}", f"<=(balance,{number})"),
                (f'noted as "{text}"', f"=(note,'{text}')"),
            ]
        )
        pairs.append((f"Show {words} {condition}", f"select({column},where({test}))"))
    return tuple(map(list, zip(*pairs, strict=True)))


def train(tmp_path, grammar, questions, parses, **more):
    given = {"questions": questions, "parses": parses, "output": tmp_path / "parser", "jobs": 1, **more}
    return smtfb.train_parser(language=Language(grammar), **given)


def test_operators_signed_numbers_and_quoted_text(tmp_path, caplog):
    parser = train(tmp_path, TABLES, *table_pairs(90, seed=1))
    questions, parses = table_pairs(40, seed=2)
    assert parser.translate(questions, jobs=1) == parses
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_missing_directive_for_names_is_pointed_out(tmp_path, caplog):
    train(tmp_path, TABLES.replace("%names <Text>", ""), *table_pairs(40, seed=1))
    assert "list their type under %names" in caplog.text


def test_a_short_question_may_have_a_large_parse(tmp_path):
    size = 90
    grammar = "<A> -> " + " | ".join(["end", *(f"step{number}(<A>)" for number in range(size))])
    parse = "".join(f"step{number}(" for number in range(size)) + "end" + ")" * size
    assert train(tmp_path, grammar, ["everything"] * 5, [parse] * 5).translate("everything") == parse


def test_a_grammar_is_read_in_the_given_encoding(tmp_path, run):
    grammar, parses = tmp_path / "drinks.cfg", tmp_path / "parses"
    grammar.write_text("<Drink> -> café | thé", "latin-1")
    parses.write_text("café\n", "latin-1")
    given = ["--language", grammar, "--reference", parses, "--encoding", "latin-1"]
    assert "0 wrong, of 1" in run("parser", "errors", parses, *given).stdout


def test_parses_that_are_spaced_otherwise_are_pointed_out(tmp_path, caplog):
    train(tmp_path, "<A> -> a | f(<A>, <A>)", ["one", "one", "two"], ["a", "a", "f(a, a)"])
    assert "will print 'f(a,a)', which is not how the parses are spaced" in caplog.text


def test_names_that_are_too_long_to_copy_are_pointed_out(tmp_path, caplog):
    name = " ".join(["Long"] * 15)
    train(tmp_path, "%names <A>\n<A> -> $string", [f"find {name}"], [f"'{name}'"])
    assert "more than 14 words" in caplog.text


def test_a_list_of_names_needs_a_place_in_the_grammar(tmp_path):
    with pytest.raises(InputError, match="no place for the names"):
        train(tmp_path, "<A> -> a", ["one"], ["a"], names=["Ada"])


@pytest.mark.parametrize(("mark", "lengths"), [("?", range(2)), ("*", range(11)), ("+", range(1, 11))])
def test_lists(mark, lengths):
    language = Language(f"<A> -> f(first, <B>{mark})\n<B> -> b")
    assert [n for n in range(13) if language.is_valid([f"f@{n + 1}", "first@0", *["b@0"] * n])] == list(lengths)


def test_a_list_is_learnt(tmp_path):
    rng = random.Random(1)
    lists = [rng.sample(range(1000), rng.randint(1, 4)) for _ in range(80)]
    questions = ["add " + " and ".join(map(str, numbers)) for numbers in lists]
    parses = [f"sum({','.join(map(str, numbers))})" for numbers in lists]
    parser = train(tmp_path, "<A> -> sum(<N>+)\n<N> -> $integer", questions[:60], parses[:60])
    assert parser.translate(questions[60:], jobs=1) == parses[60:]


@pytest.mark.parametrize("questions", [["same"] * 12, [f"word{number}" for number in range(12)], [",", ")"]])
def test_a_corpus_with_one_parse(tmp_path, questions):
    parser = train(tmp_path, "<A> -> a | f(<A>)", questions, ["f(a)"] * len(questions))
    assert parser.translate([questions[0], "other"], jobs=1) == ["f(a)"] * 2


def test_a_grammar_without_names_gets_a_warning_though_its_strings_repeat(tmp_path, caplog):
    cities = ["Paris", "Lyon", "Graz", "Riga", "Cork", "Oslo"] * 4
    pairs = {"questions": [f"Trains to {city}" for city in cities], "parses": [f"to('{city}')" for city in cities]}
    (tmp_path / "trains.cfg").write_text("<Parse> -> to(<City>)\n<City> -> $string\n")
    smtfb.train_parser(language=tmp_path / "trains.cfg", **pairs, output=tmp_path / "parser")
    assert "list their type under %names" in caplog.text
