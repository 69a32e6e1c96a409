import gzip
import json
import os
import shlex
import shutil
import signal
import sys
from subprocess import run as run_process

import pytest

import smtfb
from runs import contents, interrupt_after
from smtfb.errors import InputError
from smtfb.learning.algorithms import ALGORITHMS
from smtfb.learning.examples import Example
from smtfb.pipeline.feedback import AnswerFeedback
from smtfb.text.lines import TextFile


def lines(path):
    return list(TextFile(path))


def history(model):
    return json.loads((model.folder / "history.json").read_text())


def gain(model):
    scores = [row["score"] for row in history(model)["epochs"]]
    return max(scores) - scores[0]


@pytest.fixture
def tune(demo_files, tmp_path):
    """A short run on 40 questions, with what the algorithm needs. Any argument may be overridden."""

    def tune(algo="rebol", output="tuned", model=demo_files / "translator", **changes):
        given = {"source": demo_files / "few.de", "epochs": 2, "kbest": 30, "held_out": 0}
        if ALGORITHMS[algo].references:
            given["reference"] = demo_files / "few.en"
        if ALGORITHMS[algo].feedback and not {"feedback", "feedback_command", "parses"} & set(changes):
            given |= {"answers": demo_files / "few.answers", "database": demo_files / "facts.db"}
            given["parser"] = demo_files / "parser"
        return smtfb.tune(model, algo=algo, output=tmp_path / output, **given | changes)

    return tune


@pytest.fixture
def by_reference(demo_files):
    wanted = dict(zip(lines(demo_files / "few.de"), lines(demo_files / "few.en"), strict=True))
    return lambda source, output: output == wanted[source]


@pytest.fixture
def from_flat(demo_files):
    """A task that dense weights can learn: general text, from weights that are all the same."""

    def from_flat(value=-0.1):
        model = smtfb.load(demo_files / "translator")
        source, reference = (lines(demo_files / f"general-dev.{end}")[:40] for end in ("de", "en"))
        flat = model.with_options(weights=dict.fromkeys(model.dense_features, value))
        return {"model": flat, "source": source, "reference": reference}

    return from_flat


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_every_algorithm_learns_and_gives_the_same_bytes_on_any_threads(tune, from_flat, algo):
    task = {**from_flat(), "epochs": 4} if ALGORITHMS[algo].batch else {}
    one, three = (tune(algo, f"jobs{jobs}", jobs=jobs, **task) for jobs in (1, 3))
    assert contents(one.folder) == contents(three.folder)
    assert gain(one) > 0 or algo == "ramp1"  # It only ever confirms the best output.
    assert (one.folder / "learning-curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("metric", ["chrf", "ter", "exact"])
@pytest.mark.parametrize("algo", ["mert", "mira", "pro", "rampion"])
def test_the_history_holds_the_reported_score_of_each_metric(tune, from_flat, algo, metric):
    task = from_flat()
    references = task["reference"] = [task["reference"], [line.replace("the", "a") for line in task["reference"]]]
    tuned = tune(algo, metric=metric, epochs=4, **task)
    score = smtfb.score([tuned.translate(task["source"])], references, metric, tokenized=True, resamples=1)
    kept = history(tuned)["epochs"][history(tuned)["best_epoch"]]["score"]
    assert kept == pytest.approx(100 - score[0].score if metric == "ter" else score[0].score)
    assert gain(tuned) > 0


@pytest.mark.parametrize("value", [0, -1e-3, -1e4])
@pytest.mark.parametrize("algo", ["mert", "mira", "pro"])
def test_flat_starting_weights_of_any_size(tune, from_flat, algo, value):
    tuned = tune(algo, **from_flat(value), epochs=10)
    assert max(row["score"] for row in history(tuned)["epochs"]) > 90


def test_online_steps_follow_the_scale_of_the_weights(tune, demo_files):
    model = smtfb.load(demo_files / "translator")
    larger = model.with_options(weights={name: 64 * value for name, value in model.weights.items()})
    small, large = tune("rampion", "small"), tune("rampion", "large", larger)
    assert dict(large.weights.items()) == pytest.approx({name: 64 * value for name, value in small.weights.items()})


@pytest.mark.parametrize(
    "settings", [{"optimizer": "sgd"}, {"optimizer": "adadelta"}, {"batch_size": 1, "average": False}]
)
def test_other_optimizers(tune, settings):
    assert gain(tune(**settings)) > 10


def test_feedback_moves_rare_features_and_hardly_the_common_ones(tune, demo_files, by_reference):
    start, tuned = smtfb.load(demo_files / "translator").weights, tune("ramp", feedback=by_reference).weights
    moved = {name: abs(weight - start[name]) for name, weight in tuned.items()}
    largest = max(moved, key=moved.get)
    assert largest.startswith("R")
    assert 0 < moved["LanguageModel"] < moved[largest] / 200


def test_averaging_and_regularisation(tune, demo_files):
    start = smtfb.load(demo_files / "translator").weights

    def changes(output, **settings):
        tuned = tune(output=output, batch_size=40, **{"average": False, "epochs": 1} | settings)
        assert history(tuned)["best_epoch"] == settings.get("epochs", 1)
        return {name: value - start[name] for name, value in tuned.weights.items() if abs(value - start[name]) > 1e-9}

    first, second = changes("first"), changes("second", epochs=2)
    mean = {name: (first.get(name, 0) + second.get(name, 0)) / 2 for name in first | second}
    assert changes("mean", epochs=2, average=True) == pytest.approx({n: v for n, v in mean.items() if abs(v) > 1e-9})
    assert changes("l2", l2=1) == pytest.approx({name: value / 2 for name, value in first.items()})
    by_sgd = {"optimizer": "sgd", "learning_rate": 0.01}
    assert 0 < len(changes("l1", l1=0.025, **by_sgd)) < 0.8 * len(changes("sgd", **by_sgd))


def test_feedback_from_parses_with_cross_fitted_parsers(tune, demo_files):
    dev = {"dev_source": demo_files / "test.de", "dev_parses": demo_files / "test.funql"}
    tuned = tune("ramp", parses=demo_files / "few.funql", parser=[demo_files / "parser"] * 2, **dev)
    assert history(tuned)["metric"] == "held-out exact match"
    assert gain(tuned) > 10


@pytest.mark.parametrize("algo", ["ramp", "mrt", "mira", "pro", "mert"])
def test_a_parser_is_tuned_like_a_translator(demo_files, tmp_path, algo):
    parser = smtfb.load(demo_files / "parser")
    spoilt = parser.with_options(weights=dict.fromkeys(parser.dense_features, -0.1))
    gold = {"parses": demo_files / "few.funql"}
    if ALGORITHMS[algo].feedback:
        gold = {"answers": demo_files / "few.answers", "database": demo_files / "facts.db"}
    settings = {"algo": algo, "epochs": 4, "held_out": 0, "output": tmp_path / "tuned"}
    assert gain(smtfb.tune(spoilt, source=demo_files / "few.en", **gold, **settings)) > 0


def test_an_empty_answer_makes_no_hope_and_a_failed_parse_is_wrong(demo_files):
    feedback = AnswerFeedback([], smtfb.open_database(demo_files / "facts.db").execute)
    nothing, something = "answer(state(river(all)))", "answer(state(all))"
    rewards = [feedback.reward(Example(0, "", gold="[]"), parse) for parse in (nothing, something, "", "((")]
    assert rewards == [None, 0, 0, 0]


@pytest.mark.parametrize(
    "settings",
    [{"algo": "mert"}, {"algo": "mira", "features": "sparse"}, {"algo": "pro"}, {"algo": "mrt"}, {"adapt": True}],
)
def test_resuming_after_an_epoch(tune, settings):
    with pytest.raises(KeyboardInterrupt):
        tune(**settings, on_epoch=interrupt_after(1))
    rows = []
    assert contents(tune(**settings, on_epoch=rows.append).folder) == contents(tune(**settings, output="whole").folder)
    assert [row["epoch"] for row in rows] == [2]


KILLER = """
import json, os, signal, sys
wanted = dict(zip(*(open(name, encoding="utf-8").read().splitlines() for name in ("few.de", "few.en"))))
asked = open(sys.argv[1], "a")
for number, line in enumerate(sys.stdin):
    if number == int(os.environ["KILL_AT"]):
        os.kill(int(sys.argv[2]), signal.SIGKILL)
        break
    asked.write(line), asked.flush()
    request = json.loads(line)
    print(json.dumps({"reward": request["output"] == wanted[request["source"]]}), flush=True)
"""


def test_resuming_after_a_kill_asks_nothing_twice(demo_files, tmp_path):
    (tmp_path / "judge.py").write_text(KILLER)

    def start(output, kill_at, *more):
        judge = shlex.join([sys.executable, str(tmp_path / "judge.py"), str(tmp_path / f"{output}.asked")]) + " $PPID"
        options = [
            "--algo",
            "ramp",
            "--source",
            "few.de",
            "--epochs",
            "2",
            "--kbest",
            "20",
            "--feedback-command",
            judge,
        ]
        command = [sys.executable, "-m", "smtfb", "tune", "translator", *options, "--output", tmp_path / output, *more]
        return run_process(command, cwd=demo_files, env={**os.environ, "KILL_AT": str(kill_at)}, capture_output=True)

    assert start("whole", -1).returncode == 0
    asked = sorted(lines(tmp_path / "whole.asked"))
    assert start("killed", len(asked) - 9).returncode == -signal.SIGKILL
    assert not (tmp_path / "killed").exists()
    assert b"differs in: seed" in start("killed", -1, "--seed", "2").stderr
    assert start("killed", -1, "--jobs", "3").returncode == 0
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")
    assert sorted(lines(tmp_path / "killed.asked")) == asked


def test_a_run_that_gets_worse_keeps_the_starting_weights(tune, demo_files, caplog):
    source, reference = (lines(demo_files / f"general-dev.{end}") for end in ("de", "en"))
    tuned = tune("rampion", dev_source=source, dev_reference=reference, learning_rate=10_000)
    assert tuned.weights.items() == smtfb.load(demo_files / "translator").weights.items()
    assert "starting weights" in caplog.text


@pytest.mark.parametrize(("reward", "reason"), [(0, "no output succeeded"), (1, "every output"), (None, "no verdict")])
def test_no_update_says_why_and_leaves_nothing(tune, tmp_path, reward, reason):
    with pytest.raises(InputError, match=reason):
        tune("ramp", feedback=lambda _source, _output: reward)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("algo", ["mert", "mira", "pro", "rampion"])
def test_references_that_share_no_word_with_the_outputs(tune, algo):
    with pytest.raises(InputError, match="no update"):
        tune(algo, reference=["zzz"] * 40)


@pytest.mark.parametrize("settings", [{"algo": "mert"}, {"algo": "rampion", "adapt": True}])
def test_blank_and_over_long_lines_are_skipped_and_counted(tune, demo_files, caplog, settings):
    source = ["", "staaten " * 5000, "was ?", *lines(demo_files / "few.de")]
    tune(**settings, source=source, reference=["", "states", " ", *lines(demo_files / "few.en")])
    for report in ("line 2: 5,000 words", "skipped 2 blank or over-long", "skipped 1 lines whose reference is blank"):
        assert report in caplog.text


def test_awkward_tokens_are_ordinary_words(tune, demo_files):
    awkward = "[note] [X,1] [] ((( ||| <s> </s> <unk> a=b #"
    source, reference = ([f"{awkward} {line}" for line in lines(demo_files / f"few.{end}")] for end in ("de", "en"))
    tuned = tune("rampion", source=source, reference=reference, adapt=True)
    assert smtfb.load(tuned.folder).translate(source[0]) == reference[0]


def test_the_way_a_file_is_saved_changes_nothing(tune, demo_files, tmp_path):
    for end in ("de", "en", "answers"):
        text = "\ufeff" + "\r\n".join(lines(demo_files / f"few.{end}"))
        (tmp_path / f"{end}.gz").write_bytes(gzip.compress(text.encode()))
    odd = tune(output="odd", source=tmp_path / "de.gz", reference=tmp_path / "en.gz", answers=tmp_path / "answers.gz")
    assert contents(odd.folder) == contents(tune().folder)


def test_a_tuned_model_needs_nothing_else(tune, demo_files, tmp_path):
    parent = shutil.copytree(demo_files / "translator", tmp_path / "parent")
    before, questions = contents(parent), lines(demo_files / "test.de")
    expected = tune(model=parent, adapt=True).translate(questions)
    assert contents(parent) == before
    shutil.rmtree(parent)
    moved = (tmp_path / "tuned").rename(tmp_path / "moved")
    for path in (moved, *moved.rglob("*")):
        path.chmod(0o555)
    stored = contents(moved)
    assert smtfb.load(moved).translate(questions) == expected
    assert contents(moved) == stored
    assert not any(str(tmp_path).encode() in content for content in stored.values())
    for path in (moved, *moved.rglob("*")):
        path.chmod(0o755)


def test_an_output_is_never_an_input_or_a_stranger(tune, tmp_path, by_reference):
    first = tune("ramp", feedback=by_reference)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes").touch()
    for changes, message in (
        ({}, "exists"),
        ({"model": first, "force": True}, "holds the input"),
        ({"output": "mine", "force": True}, "not written by smtfb"),
    ):
        with pytest.raises(InputError, match=message):
            tune(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reference": ["a"]}, "has 40 lines but the references has 1"),
        ({"reference": None}, "needs --reference; ramp learns without"),
        ({"answers": None}, "both --answers and --database"),
        ({"parser": None}, "give --parser"),
        ({"answers": None, "database": None}, "--parser needs"),
        ({"answers": None, "database": None, "parser": None}, "needs feedback"),
        ({"feedback_command": "true", "feedback": len}, "one kind of feedback"),
        ({"feedback_command": "exit 1"}, "gave no reply"),
        ({"feedback_command": "true", "feedback_timeout": 0}, "--feedback-timeout"),
        ({"dev_source": ["a"]}, "--dev-answers"),
        ({"dev_parses": ["a"]}, "need --dev-source"),
        ({"source": ["Was ist das, bitte? Das ist gut."] * 40}, "add --raw"),
        ({"source": [""] * 40}, "no line to tune on"),
        ({"source": ["was ?"] * 40, "held_out": 0.1}, "too few"),
        ({"learning_rate": float("nan")}, "--learning-rate must be"),
        ({"epochs": 0}, "--epochs must be"),
        ({"metric": "meteor"}, "--metric must be"),
        ({"algo": "mert", "features": "sparse"}, "dense weights only"),
    ],
)
def test_mistakes(tune, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        tune(**changes)
    assert not list(tmp_path.iterdir())


def test_a_bad_gold_parse_is_named_by_its_line(tune, demo_files):
    with pytest.raises(InputError, match="the parses, line 40"):
        tune(parses=[*lines(demo_files / "few.funql")[:39], "answer("], parser=demo_files / "parser")


def test_the_command_shows_a_table_and_prints_the_history(run, demo_files, tmp_path):
    options = "--algo rebol --source few.de --reference few.en --parser parser --parses few.funql --epochs 1 --json"
    done = run("tune", "translator", *options.split(), "--output", tmp_path / "tuned", cwd=demo_files)
    assert "holding out 4 of 40" in done.stderr
    assert "epoch  updates  held-out exact match" in done.stderr
    assert [row["epoch"] for row in json.loads(done.stdout)["epochs"]] == [0, 1]


def test_train_keeps_its_starting_weights_if_the_dev_set_teaches_nothing(tmp_path):
    text = {"dev_source": ["a"], "dev_target": ["x"], "tokenized": True}
    assert smtfb.train(["a", "b", "a b", "b a"], ["x", "y", "x y", "y x"], tmp_path / "m", **text).translate("a") == "x"
