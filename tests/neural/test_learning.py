"""`tune` and `learn` on a neural parser."""

import json

import pytest

import smtfb
from recipes import pairs
from runs import interrupt_after
from smtfb import InputError

QUESTIONS, PARSES = pairs(100, seed=4)
QUICK = {"epochs": 2, "batch_size": 20, "learning_rate": 0.01, "held_out": 0, "jobs": 1}


@pytest.fixture(autouse=True)
def _no_plots(monkeypatch):
    monkeypatch.setattr("smtfb.learning.history.History._plot", lambda *_: None)


@pytest.fixture(scope="module")
def log(novice, tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.jsonl"
    smtfb.simulate_log(novice, source=QUESTIONS, reference=PARSES, output=path, jobs=1)
    return path


def scores(model):
    return [row["score"] for row in json.loads((model.folder / "history.json").read_bytes())["epochs"]]


@pytest.mark.parametrize("algo", ["mrt", "ramp-search", "ramp+t"])
def test_feedback_improves_it(novice, tmp_path, algo):
    tuned = smtfb.tune(novice, algo=algo, source=QUESTIONS, parses=PARSES, output=tmp_path / "tuned", **QUICK)
    right = sum(map(str.__eq__, tuned.translate(QUESTIONS, jobs=1), PARSES))
    assert right == pytest.approx(max(scores(tuned)))
    assert right > scores(tuned)[0]


@pytest.mark.parametrize(
    ("algo", "osl"), [("b2s", "once"), ("dpm", "once"), ("dpm+osl", "minibatch"), ("dpm+t+osl", "validation")]
)
def test_a_log_moves_it_towards_the_right_parses(novice, log, tmp_path, monkeypatch, algo, osl):
    monkeypatch.setattr("smtfb.learning.history.History.improved_by", lambda *_: True)
    learnt = smtfb.learn(novice, algo=algo, osl=osl, log=log, output=tmp_path / "learnt", **{**QUICK, "epochs": 1})
    right = [(entry.source, entry.output) for entry in smtfb.Log(log) if entry.reward]
    before, after = (sum(parser.score(*pair) for pair in right) for parser in (novice, learnt))
    assert after > before


@pytest.mark.parametrize("command", ["tune", "learn"])
def test_an_interrupted_run_resumes_to_the_same_bytes(novice, log, tmp_path, monkeypatch, command):
    monkeypatch.setattr("smtfb.learning.history.History.improved_by", lambda *_: True)
    feedback = {"algo": "ramp+t", "source": QUESTIONS[:40], "parses": PARSES[:40]}
    learn, given = (
        getattr(smtfb, command),
        QUICK | (feedback if command == "tune" else {"algo": "dpm+t+osl", "log": log}),
    )
    with pytest.raises(KeyboardInterrupt):
        learn(novice, output=tmp_path / "resumed", on_epoch=interrupt_after(1), **given)
    resumed = learn(novice, output=tmp_path / "resumed", on_epoch=(rows := []).append, **given)
    assert [row["epoch"] for row in rows] == [2]
    assert (
        resumed.manifest.inputs
        == learn(novice, output=tmp_path / "whole", **given).manifest.inputs
        != novice.manifest.inputs
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"algo": "mira"}, "is for linear weights"), ({"algo": "ramp", "optimizer": "sgd"}, "--optimizer does not apply")],
)
def test_log_linear_settings_are_refused(novice, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        smtfb.tune(novice, source=QUESTIONS, parses=PARSES, output=tmp_path / "tuned", **settings)
