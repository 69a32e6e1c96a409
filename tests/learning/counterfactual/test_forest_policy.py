"""The forest policy against enumeration and finite differences."""

import numpy as np
import pytest
from scipy.special import logsumexp

import smtfb
from smtfb.decoding.forests import kbest
from smtfb.learning.counterfactual.candidates import Columns
from smtfb.learning.counterfactual.forest_policy import ForestScorer
from smtfb.learning.counterfactual.forest_store import ForestStore
from smtfb.learning.counterfactual.shards import decode_shards, shards_of
from smtfb.learning.logs.definition import PolicyDefinition, definition_of
from smtfb.parallel import Workers
from smtfb.pipeline.learn import open_logbook

ALPHA, EDGES = 1.7, 25


@pytest.fixture(scope="module")
def model(demo_files):
    return smtfb.load(demo_files / "translator").with_options(sparse=True)


@pytest.fixture(scope="module")
def logbook(model, demo_files):
    """For each source, outputs that pruning keeps and loses, one of them twice, and one out of reach."""
    entries = []
    for source in sorted(set((demo_files / "few.de").read_text("utf-8").splitlines()))[:4]:
        listed = [found.output for found in model.kbest(source, 60)]
        outputs = [listed[0], listed[-1], listed[1], "out of reach", listed[-1], listed[-2]]
        entries += [{"source": source, "output": output, "reward": 1} for output in outputs]
    return open_logbook(smtfb.Log(entries[::2] + entries[1::2]))


@pytest.fixture(scope="module")
def store(model, tmp_path_factory):
    return ForestStore(tmp_path_factory.mktemp("forests"), EDGES, model.weights, Workers(1))


@pytest.fixture(scope="module")
def shards(model, logbook, store):
    return decode_shards(shards_of(logbook, model, {}), store)


@pytest.fixture(scope="module")
def columns(model, logbook):
    """`Glue` keeps its weight."""
    return Columns({*model.dense_features, *list(model.kbest(logbook[0].source, 2)[1].features)[::4]} - {"Glue"})


@pytest.fixture(scope="module")
def moved(model, columns):
    return np.array([model.weights[name] for name in columns.names]) + np.random.default_rng(0).normal(
        0, 0.1, len(columns)
    )


def test_probabilities_are_sums_over_derivations(model, logbook, store, shards, columns, moved):
    weights = dict(model.weights.items()) | dict(zip(columns.names, moved, strict=True))
    expected, added = np.full(len(logbook), -np.inf), 0
    for source, (forest, _) in enumerate(shards[0].each_source()):
        entries, found = logbook.entries_of(source).tolist(), kbest(forest, model.weights, 10**6, False)
        derivations = [(found.output(index), found.features(index)) for index in range(len(found))]
        for output in {logbook[entry].output for entry in entries} - {*found.outputs(), "out of reach"}:
            forced = model.force(model.prepare(logbook.source(source)), output, model.weights)
            derivations.append((output, forced.features(0)))
            added += 1
        scores = ALPHA * np.array([sum(weights.get(n, 0) * v for n, v in row.items()) for _, row in derivations])
        for entry in entries:
            if any(own := [output == logbook[entry].output for output, _ in derivations]):
                expected[entry] = logsumexp(scores[own]) - logsumexp(scores)
    assert added >= 4
    assert np.isinf(expected).sum() == 4
    scorer = ForestScorer(shards, store, columns, ALPHA)
    assert scorer.score(moved).log_probabilities == pytest.approx(expected, abs=1e-5)


def test_the_gradient_matches_finite_differences(model, logbook, store, shards, columns, moved):
    scorer = ForestScorer(shards, store, columns, ALPHA)
    slopes = np.random.default_rng(1).normal(size=len(logbook))
    reached = np.isfinite(scorer.score(moved).log_probabilities)

    def objective(weights):
        return slopes[reached] @ scorer.score(weights).log_probabilities[reached]

    differences = [(objective(moved + step) - objective(moved - step)) / 2e-5 for step in 1e-5 * np.eye(len(columns))]
    gradient = scorer.gradient(moved, slopes, np.zeros(len(logbook)))
    assert gradient == pytest.approx(differences, abs=1e-5)
    assert np.abs(gradient[columns.dense :]).max() > 0.01


def test_learning_over_forests_gains_and_keeps_its_policy(demo_files, tmp_path):
    sources, references = ((demo_files / f"train.{side}").read_text("utf-8").splitlines() for side in ("de", "en"))
    texts = {"source": 3 * sources, "reference": 3 * references}
    policy = {"policy_over": "forest", "policy_size": 300, "alpha": 5}
    smtfb.simulate_log(demo_files / "translator", **texts, output=tmp_path / "log", policy="stochastic", **policy)
    dev = {"dev_source": sources, "dev_reference": references}
    options = {"log": tmp_path / "log", "epochs": 3, "jobs": 1, **dev, **policy}
    learnt = smtfb.learn(demo_files / "translator", output=tmp_path / "learnt", **options)
    assert learnt.manifest.tuning[-1]["algo"] == "ips+r"
    assert definition_of(learnt) == PolicyDefinition("forest", 300, 5)
    before, after = (
        smtfb.simulate_log(model, **texts, output=tmp_path / "best", force=True).mean_reward
        for model in (demo_files / "translator", learnt)
    )
    assert after > before
