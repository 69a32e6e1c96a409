import json
import re

import pytest

import smtfb
from smtfb.learning.examples import Example
from smtfb.pipeline.feedback import AnswerFeedback
from smtfb.text.lines import TextFile
from tiny_map import xml


@pytest.fixture(scope="module")
def made(run, tiny_map, tmp_path_factory):
    """The two commands that lead from an extract to a parser, the second as the first one prints it."""
    folder = tmp_path_factory.mktemp("generated")
    source = tiny_map.path.with_name("tiny.osm")
    advice = run("parser", "generate", source, "--pairs", 500, "--output", "data", cwd=folder).stderr
    run(*re.search("next: smtfb (.*)", advice)[1].split(), "--jobs", 1, cwd=folder)
    return folder


def test_two_commands_give_a_parser_that_answers(run, made):
    given = "ask", "--parser", made / "parser", "--database", made / "data/map.db"
    assert run(*given, "How many cafes are there in Eastland?").stdout == "1\n"
    unknown = run(*given, "How many cafes are there in Atlantis?")
    assert unknown.stdout == "\n"
    assert "Unknown place: this database has no area named 'Atlantis'" in unknown.stderr
    reply = smtfb.ask("How many cafes are near me?", parser=given[2], database=given[4], location=(0.02, 0.12))
    assert reply.answer == "1"


def test_a_parser_and_a_database_of_different_languages_are_refused(made, tmp_path):
    (tmp_path / "facts.pl").write_text("state(ohio,oh,columbus,10,5,1,a,b,c,d).\n")
    facts = smtfb.import_database(tmp_path / "facts.pl", tmp_path / "db")
    with pytest.raises(smtfb.InputError, match="--language geoquery"):
        smtfb.ask("How many cafes are there?", parser=made / "parser", database=facts)
    feedback = {"source": ["How many cafes are there?"] * 9, "answers": ["4"] * 9, "database": facts}
    with pytest.raises(smtfb.InputError, match="--language geoquery"):
        smtfb.tune(made / "parser", algo="ramp", **feedback, output=tmp_path / "tuned")


def test_pairs_are_valid_and_spell_their_names(tiny_map, tmp_path):
    files = smtfb.generate_pairs(tiny_map.path, tmp_path / "data", pairs=3000)
    used = set()
    for question, tree in zip(TextFile(files.questions), tiny_map.language.read_all(files.parses), strict=True):
        assert all(name.text.lower() in question.lower() for name in tiny_map.language.names(tree)), question
        assert not re.search(r"[][{}|]", question)
        used |= {node.label for node in tree.nodes()}
    operators = {production.label for production in tiny_map.language.productions if production.children}
    assert operators <= used
    assert {"Café Süd", "South Cafe", "Newton", "Westland"} <= set(TextFile(files.names))
    assert json.loads((tmp_path / "data/manifest.json").read_bytes())["synthetic"] is True


def test_the_seed_decides_the_pairs(run, tiny_map, tmp_path):
    def generated(seed):
        run("parser", "generate", tiny_map.path, "--pairs", 200, "--seed", seed, "--output", tmp_path / "d", "--force")
        return (tmp_path / "d/questions.en").read_bytes()

    assert generated(1) == generated(1) != generated(2)


def test_a_users_phrase_replaces_the_built_in_meaning(tiny_map, tmp_path):
    table = ["phrase,class,type", "hotel,leisure,pit", "[odd] {thing},leisure,o'dd"]
    files = smtfb.generate_pairs(tiny_map.path, tmp_path / "data", pairs=3000, phrases=[table], search_style=1)
    pairs = list(zip(TextFile(files.questions), TextFile(files.parses), strict=True))
    assert {"hotel" in question for question, parse in pairs if "'pit'" in parse} == {True}
    assert {"[odd] {thing}" in question for question, parse in pairs if "'o'dd'" in parse} == {True}


def test_an_extract_without_names(tiny_map, tmp_path):
    (tmp_path / "bare.osm").write_bytes(xml(['<node id="1" lat="1" lon="1"><tag k="amenity" v="bench"/></node>']))
    files = smtfb.generate_pairs(tmp_path / "bare.osm", tmp_path / "data", pairs=300)
    assert len(tiny_map.language.read_all(files.parses)) == 300


def test_finding_nothing_is_no_success(tiny_map):
    feedback = AnswerFeedback([], tiny_map.execute)

    def reward(gold, value, qtype):
        example = Example(0, "a question", (), gold)
        return feedback.reward(example, f"query(nwr(keyval('amenity','{value}')),qtype({qtype}))")

    assert [reward("4", "cafe", "count"), reward("4", "zoo", "count"), reward("0", "cafe", "count")] == [1, 0, 0]
    assert {reward("0", "zoo", "count"), reward("no", "zoo", "least(topx(1))"), reward("", "zoo", "latlong")} == {None}
