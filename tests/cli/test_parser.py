import gzip
import json

import pytest
from click.testing import CliRunner

from recipes import pairs
from smtfb.cli.parser import parse


def test_train_parse_and_analyse(run, tmp_path):
    questions, parses = pairs(80, seed=1)
    (tmp_path / "q.gz").write_bytes(gzip.compress(("\ufeff" + "\r\n".join(questions)).encode()))
    (tmp_path / "p").write_text("\n".join(parses), "utf-8")
    training = ["parser", "train", "--language", "recipes", "--questions", "q.gz", "--parses", "p", "--output", "m"]
    run(*training, cwd=tmp_path)
    assert "m exists" in run(*training, cwd=tmp_path, code=2).stderr
    outputs = run("parse", "m", "--input", "q.gz", cwd=tmp_path).stdout.splitlines()
    assert outputs == parses
    wrong = "\n".join(["", "list(", *outputs[2:]])
    found = run("parser", "errors", "--language", "recipes", "--reference", "p", "-", stdin=wrong, cwd=tmp_path).stdout
    assert found.split()[:10] == ["2", "wrong,", "of", "80", "1", "no", "parse", "1", "invalid", "parse"]


def test_confidence_and_abstention(run, demo_files):
    question, parse = ((demo_files / f"test.{end}").read_text().splitlines()[0] for end in ("en", "funql"))
    stdin = f"{question}\n\nwho sang the blue song\n{'long ' * 300}\n"
    done = run("parse", demo_files / "parser", "--confidence", "--threshold", 0.5, stdin=stdin, code=2)
    first, *others = done.stdout.splitlines()
    assert (first.split("\t")[0], others) == (parse, ["", "", ""])
    assert "line 4: 300 words" in done.stderr
    listed = json.loads(run("parse", demo_files / "parser", "--json", "--kbest", 3, stdin=question).stdout)
    assert f"{listed['confidence']:.3f}" == first.split("\t")[1]
    assert listed["kbest"][0]["output"] == parse


def test_ask(run, demo_files):
    question, answer = ((demo_files / f"test.{end}").read_text().splitlines()[0] for end in ("en", "answers"))
    given = ["ask", "--parser", demo_files / "parser", "--database", demo_files / "facts.db"]
    assert run(*given, f"{question.capitalize()}?").stdout == f"{answer}\n"
    assert run(*given, "--threshold", 0.5, "Who sang the blue song?").stdout == "\n"
    translated = run(*given, "--translator", demo_files / "translator", "--json", "Wie viele Kinder leben in Wien?")
    assert json.loads(translated.stdout)["question"].lower() == "how many children live in vienna?"
    assert "a parser is needed" in run("parse", demo_files / "translator", code=2).stderr


@pytest.mark.parametrize("value", ["nan", "1.5"])
def test_a_threshold_is_a_probability(value):
    assert "is not from 0 to 1" in CliRunner().invoke(parse, ["unused", "--threshold", value]).output
