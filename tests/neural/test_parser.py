"""The neural parser as users train, serve and combine it."""

import json
import math
import shutil
from statistics import fmean

import pytest
from click.testing import CliRunner

import smtfb
from recipes import pairs
from smtfb import InputError, extras
from smtfb.cli.parser import parser as command

QUESTIONS, PARSES = pairs(60, seed=2)


def test_it_parses_unseen_questions_and_copies_their_names(neural):
    assert fmean(map(str.__eq__, neural.translate(QUESTIONS, jobs=1), PARSES)) > 0.75
    assert neural.translate("Show me desserts with Zorba's Beans") == "list(recipes(dessert, with('Zorba's Beans')))"


def test_every_output_is_valid_and_has_its_own_score(novice):
    for line in ["x@y <b> a,b (((", "5€ |||", QUESTIONS[0]]:
        listed = novice.kbest(line, 20)
        assert len({parse.output for parse in listed}) == 20
        for parse in [*listed[::5], *novice.sample(line, 3)]:
            assert novice.score(line, parse.output) == pytest.approx(parse.score, abs=2e-5)
            assert parse.confidence == pytest.approx(math.exp(parse.score))
    assert novice.score("desserts", "list(recipes(dessert, with('Unheard')))") == -math.inf


def test_results_do_not_depend_on_the_batch_or_the_threads(neural):
    lines = ["", *QUESTIONS[:8], "word " * 201, " ?"]
    alone = [neural.decode(line, 3) for line in lines]
    assert list(neural.stream(lines, 3, jobs=2)) == list(neural.stream(iter(lines), 3, jobs=1)) == alone
    assert [bool(result.hypotheses) for result in alone] == [False, *[True] * 8, False, False]
    assert "--max-length" in alone[-2].refusal


def test_four_pairs_are_enough_and_the_seed_decides(train_neural, tmp_path):
    first, again, other = (train_neural(tmp_path / str(i), 4, 2, seed=seed) for i, seed in enumerate([1, 1, 2]))
    assert first.digest == again.digest
    assert first.manifest.inputs != other.manifest.inputs
    assert first.language.read(first.translate("desserts"))


def test_a_cut_off_network_is_a_clear_error(neural, tmp_path):
    file = shutil.copytree(neural.folder, tmp_path / "parser") / "network.safetensors"
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"network\.safetensors is damaged"):
        smtfb.load(tmp_path / "parser")


def test_it_has_no_feature_weights(neural):
    with pytest.raises(InputError, match="leave out --weights"):
        smtfb.load(neural.folder, weights={"Guide": 1})


def test_without_the_extra_the_install_command_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[neural\]'"):
        smtfb.train_parser(
            language="recipes", questions=QUESTIONS, parses=PARSES, backend="neural", output=tmp_path / "p"
        )
    manifest = {"kind": "parser", "settings": {"backend": "neural"}, "inputs": {}, "tuning": [], "weights": None}
    (tmp_path / "manifest.json").write_text(json.dumps({"format": "smtfb-model", "version": 1, **manifest}))
    with pytest.raises(InputError, match=r"pip install '\.\[neural\]'"):
        smtfb.load(tmp_path)


def test_neural_options_need_the_neural_backend():
    files = ["--language", "recipes", "--questions", __file__, "--parses", __file__, "--output", "unused"]
    assert "add --backend neural" in CliRunner().invoke(command, ["train", *files, "--epochs", "3"]).output


@pytest.fixture(scope="module")
def chart(tmp_path_factory):
    questions, parses = pairs(12, seed=3)
    output = tmp_path_factory.mktemp("chart") / "parser"
    return smtfb.train_parser(language="recipes", questions=questions, parses=parses, output=output, jobs=1)


def test_a_combination_adds_the_two_scores(chart, neural, tmp_path, run):
    both, line = smtfb.combine_parsers(chart, neural, weight=2, output=tmp_path / "both"), QUESTIONS[0]
    expected = {p.output: p.score + 2 * max(neural.score(line, p.output), -20) for p in chart.kbest(line, 10)}
    assert [(parse.output, parse.score) for parse in both.kbest(line, 10)] == sorted(
        expected.items(), key=lambda p: -p[1]
    )
    printed = run("parse", both.folder, "--json", "--jobs", 1, stdin=f"{line}\n\n").stdout.splitlines()
    assert json.loads(printed[0]) == {"id": 0, **both.parse(line).as_object()}
    assert json.loads(printed[1])["output"] == ""
    with pytest.raises(InputError, match="through its parts"):
        smtfb.tune(both, algo="ramp", source=QUESTIONS, parses=PARSES, output=tmp_path / "tuned")


def test_a_fitted_combination_leans_on_the_better_parser(chart, neural, tmp_path):
    chart = chart.with_options(weights={"Guide": -1})
    both = smtfb.combine_parsers(chart, neural, dev_questions=QUESTIONS, dev_parses=PARSES, output=tmp_path / "both")
    alone, together = (sum(map(str.__eq__, parser.translate(QUESTIONS, jobs=1), PARSES)) for parser in (chart, both))
    assert together > alone
    assert both.weights["Neural"] > 0.5


def test_a_combination_takes_one_parser_of_each_kind(chart, neural, tmp_path):
    for parser in (chart, neural):
        with pytest.raises(InputError, match="give a chart parser and a neural one"):
            smtfb.combine_parsers(parser, parser, output=tmp_path / "both")
