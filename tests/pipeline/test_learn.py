"""A translator learns from logs of the demo's synthetic questions."""

import csv
import json
import logging
import shutil
from collections import namedtuple

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import smtfb
from runs import contents, interrupt_after
from smtfb.errors import InputError
from smtfb.learning.counterfactual import linear_policy, redecoding, shards
from smtfb.learning.logs.definition import definition_of
from smtfb.learning.logs.ratings import judge_by_bleu
from smtfb.text.lines import TextFile


def entries(path):
    return list(map(json.loads, TextFile(path)))


@pytest.fixture(scope="module")
def logs(demo_files, tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp("logs"), {"source": "train.de", "reference": "train.en"}
    texts = {name: list(TextFile(demo_files / file)) * 3 for name, file in texts.items()}
    for policy in "deterministic", "stochastic":
        smtfb.simulate_log(demo_files / "translator", **texts, policy=policy, output=folder / policy)
    return folder


@pytest.fixture
def learn(demo_files, logs, tmp_path):
    def learn(log="stochastic", output="learnt", **settings):
        given = {"log": logs / log if isinstance(log, str) else log, "epochs": 4, "work_dir": logs / "forests"}
        return smtfb.learn(demo_files / "translator", output=tmp_path / output, **given | settings)

    return learn


@pytest.fixture
def gain(demo_files):
    def gain(model):
        sources, references = TextFile(demo_files / "test.de"), demo_files / "test.en"
        outputs = [one.translate(sources) for one in (smtfb.load(demo_files / "translator"), model)]
        before, after = smtfb.score(outputs, references, tokenized=True, resamples=1, trials=1)
        return after.score - before.score

    return gain


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"algo": "ips+r"},
        {"algo": "dr", "regressor": Ridge()},
        {"algo": "cdr", "policy_over": "derivations", "policy_size": 200, "batch_size": 300},
        {"features": "sparse"},
        {"log": "deterministic", "epochs": 8},
    ],
    ids=str,
)
def test_it_gains_on_new_sentences_without_references(learn, gain, settings):
    assert gain(learn(**settings)) > 1


@pytest.mark.parametrize("choice", ["top", "random"])
def test_b2s_takes_logged_outputs_as_references(demo_files, learn, gain, choice):
    teacher = learn(output="teacher")
    log = [
        {"source": line, "output": teacher.translate(line), "reward": 1} for line in TextFile(demo_files / "train.de")
    ]
    assert gain(learn(log, algo="b2s", b2s=choice)) > gain(teacher) / 2


def test_shuffled_ratings_leave_the_weights_alone(demo_files, learn, logs):
    log = entries(logs / "stochastic")
    rewards = np.random.default_rng(0).permutation([entry["reward"] for entry in log])
    learnt = learn([entry | {"reward": reward} for entry, reward in zip(log, rewards.tolist(), strict=True)])
    assert dict(learnt.weights.items()) == dict(smtfb.load(demo_files / "translator").weights.items())


def test_the_reward_model_never_sees_the_rating_that_it_predicts(learn, logs, caplog):
    """A nearest neighbour that did would make no error on random ratings."""
    random, log = np.random.default_rng(0), {entry["source"]: entry for entry in entries(logs / "deterministic")}
    with caplog.at_level(logging.INFO, "smtfb"):
        noise = [entry | {"reward": random.random()} for entry in log.values()] * 2
        learn(noise, regressor=KNeighborsRegressor(1), epochs=1, held_out=0)
    micro, _, control = next(record.args for record in caplog.records if "reward model" in record.msg)
    assert micro > 0.25
    assert abs(control) < 0.3


def test_threads_and_kept_forests_change_no_byte(learn, monkeypatch):
    monkeypatch.setattr(shards, "SHARD", 40)
    first = learn(output="first", jobs=1, features="sparse", work_dir=None)
    assert contents(learn(output="second", jobs=3, features="sparse").folder) == contents(first.folder)


def test_stale_forests_are_decoded_again_and_an_interrupted_run_resumes(learn, logs, gain, monkeypatch, caplog):
    for name, value in ("STALE_LIST", -1), ("STALE_FOREST", -1), ("KEPT_SAMPLE", 0):
        monkeypatch.setattr(redecoding, name, value)

    with caplog.at_level(logging.INFO, "smtfb"):
        whole = learn(output="whole", epochs=2)
    assert caplog.text.count("decoding again") == 2
    assert gain(whole) > 1
    with pytest.raises(KeyboardInterrupt):
        learn(epochs=2, on_epoch=interrupt_after(1))
    rows = []
    assert contents(learn(epochs=2, on_epoch=rows.append).folder) == contents(whole.folder)
    assert [row["epoch"] for row in rows] == [2]
    assert not list((logs / "forests").glob("run-*"))


@pytest.mark.parametrize("algo", ["dpm", "dpm+r"])
def test_the_degenerate_optima_are_kept_away(learn, monkeypatch, algo):
    """Neither by making the logged outputs certain, nor by giving all the weight to a few of them."""
    seen, ascend = [], linear_policy.LinearPolicy.ascend

    def watched(policy, slopes):
        seen.append((policy.steps.length(policy._weights), policy._sample_size()))
        return ascend(policy, slopes)

    monkeypatch.setattr(linear_policy.LinearPolicy, "ascend", watched)
    learn("deterministic", algo=algo, features="sparse", epochs=25, patience=25, learning_rate=2)
    lengths, sizes = np.array(seen).T
    assert len(seen) > 2
    assert lengths == pytest.approx(lengths[0])
    assert sizes.min() >= 0.2 * sizes[0]


def test_a_mixed_log_is_reported_by_system(learn, logs, caplog):
    log = [entry | {"system": "ours"} for entry in entries(logs / "deterministic")]
    log += [entry | {"system": "theirs", "output": "not ours", "reward": 0.25} for entry in log[:30]]
    with caplog.at_level(logging.INFO, "smtfb"):
        learn(log, epochs=1)
    assert "'theirs': 30 entries with a mean reward of 0.2500; the model can produce 0.0%" in caplog.text
    assert "can produce 100.0%" in caplog.text


def test_odd_entries_are_counted_and_change_nothing_else(learn, logs, gain, caplog):
    log = entries(logs / "stochastic")
    odd = [{"source": "staat " * 5000}, {"output": "state " * 5000}, {"output": ""}, {"output": "[X,1] ||| <s>"}]
    assert gain(learn(log + [log[0] | fields for fields in odd])) > 1
    assert "skipped 1 sources" in caplog.text


def test_the_learnt_model_stores_its_policy(learn):
    assert definition_of(learn(alpha=3, policy_size=20, epochs=1)).as_object() == {
        "over": "strings",
        "k": 20,
        "alpha": 3,
    }


def test_a_spreadsheet_of_stars_through_the_command_line(run, demo_files, learn, logs, tmp_path):
    log = [entry | {"reward": round(4 * entry["reward"]) / 4} for entry in entries(logs / "deterministic")]
    with (tmp_path / "log.csv").open("w", encoding="utf-8-sig", newline="") as stream:
        rows = [(entry["source"], entry["output"], int(1 + 4 * entry["reward"])) for entry in log]
        csv.writer(stream, delimiter=";").writerows([("Text", "Shown", "Stars"), *rows])
    dev = {"dev_source": demo_files / "few.de", "dev_reference": demo_files / "few.en"}
    command = ["learn", demo_files / "translator", "--log", tmp_path / "log.csv", "--output", tmp_path / "cli"]
    command += ["--columns", "source=Text,output=Shown,reward=Stars", "--reward-range", "1,5", "--epochs", 4, "--json"]
    done = run(*command, "--dev-source", dev["dev_source"], "--dev-reference", dev["dev_reference"])
    assert json.loads(done.stdout)["metric"] == "held-out BLEU"
    assert (tmp_path / "cli/weights").read_bytes() == (learn(log, **dev).folder / "weights").read_bytes()


def test_too_little_disk_is_found_before_decoding(learn, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: namedtuple("Usage", "free")(1000))
    with pytest.raises(InputError, match="--work-dir"):
        learn(work_dir=tmp_path / "small")
    assert not list((tmp_path / "small").iterdir())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"log": "deterministic", "algo": "ips"}, "needs propensities"),
        ({"algo": "dpm+t"}, "does not suit a translator"),
        ({"algo": "cdr", "policy_over": "forest"}, "a forest cannot sum"),
        ({"batch_size": 2}, "raise --batch-size"),
        ({"algo": "b2s", "features": "sparse"}, "dense weights only"),
        ({"regressor": "forest"}, "scikit-learn regressor"),
        ({"dev_source": ["ein satz"]}, "both --dev-source and --dev-reference"),
        ({"log": [{"source": "welche staaten", "output": "which states", "reward": 0.5}] * 2}, "the reward 0.5"),
        ({"log": [{"source": "welche staaten", "output": "?!", "reward": r} for r in (0, 1)]}, "none of the logged"),
    ],
)
def test_mistakes_are_named(learn, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        learn(**settings)
    assert not list(tmp_path.iterdir())


def true_reward(model, demo_files, *, best):
    definition, rewards = definition_of(model), []
    for source, reference in zip(TextFile(demo_files / "train.de"), TextFile(demo_files / "train.en"), strict=True):
        listed = model.kbest(source, 1 if best else definition.k)
        masses = np.exp([definition.alpha * (one.score - listed[0].score) for one in listed])
        own = [judge_by_bleu(one.output, [reference])["reward"] for one in listed]
        rewards.append(masses @ own / masses.sum())
    return np.mean(rewards)


@pytest.mark.parametrize("policy", ["sampling", "best"])
def test_estimate_finds_what_another_policy_earns(demo_files, logs, policy):
    logger = smtfb.load(demo_files / "translator")
    target = logger.with_options(weights=dict(logger.weights.items()) | {"EgivenFCoherent": -0.1, "LanguageModel": 0.2})
    found = smtfb.estimate(target, log=logs / "stochastic", policy=policy, resamples=100)
    truth = true_reward(target, demo_files, best=policy == "best")
    assert found.estimates["dr"].low <= truth <= found.estimates["dr"].high
    assert found.as_object()["policy"] == policy


def test_the_logger_is_worth_its_log(run, demo_files, logs):
    command = "estimate", demo_files / "translator", "--log", logs / "stochastic", "--resamples", 20
    found, log = json.loads(run(*command, "--json").stdout), entries(logs / "stochastic")
    assert found["estimates"]["ips"]["value"] == pytest.approx(np.mean([entry["reward"] for entry in log]))
    assert (found["effective_sample_size"], found["largest_weight"]) == pytest.approx((len(log), 1))
    assert found["unreachable_share"] == 0


def test_estimate_doubts_the_log_that_the_model_has_learnt_from(learn, logs):
    seen, unseen = entries(logs / "stochastic")[:60], entries(logs / "stochastic")[60:90]
    learnt = learn(seen, epochs=1, work_dir=None)
    assert "has learnt from these ratings" in smtfb.estimate(learnt, log=seen, resamples=10).doubts()[-1]
    assert not smtfb.estimate(learnt, log=unseen, resamples=10).learnt_from_log


def test_estimate_says_when_a_log_is_of_no_use(run, demo_files, logs, tmp_path):
    assert (
        "--sample --log" in run("estimate", demo_files / "translator", "--log", logs / "deterministic", code=2).stderr
    )
    foreign = (json.dumps(entry | {"output": "not ours"}) for entry in entries(logs / "stochastic")[:20])
    (tmp_path / "log").write_text("\n".join(foreign))
    report = run("estimate", demo_files / "translator", "--log", tmp_path / "log").stdout
    assert "cannot produce 100.0%" in report
    assert "cannot support a conclusion" in report
