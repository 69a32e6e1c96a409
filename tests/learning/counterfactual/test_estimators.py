"""The estimators against the thesis's figures, its theorems, and finite differences."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import smtfb
from smtfb.learning.counterfactual import estimators
from smtfb.learning.counterfactual.candidates import Columns
from smtfb.learning.counterfactual.estimators import Evidence
from smtfb.learning.counterfactual.forest_store import ForestStore
from smtfb.learning.counterfactual.learner import LogLearner, evidence_of
from smtfb.learning.counterfactual.listed_scorer import ListedScorer
from smtfb.learning.counterfactual.listing import Listing, common_sparse_features
from smtfb.learning.counterfactual.settings import ESTIMATORS, LearnSettings
from smtfb.learning.counterfactual.shards import decode_shards, shards_of
from smtfb.learning.logs.definition import PolicyDefinition
from smtfb.parallel import Workers
from smtfb.pipeline.learn import open_logbook

ALPHA = 2.5
GRID = np.arange(11) / 10


def toy(name, first, second):
    """The log of figures 7.3 and 7.4."""
    with np.errstate(divide="ignore"):
        evidence = Evidence(np.array([0.9, 0.3]), np.log(np.array([first, second]) / [0.1, 0.001]))
    return estimators.value(ESTIMATORS[name], evidence, 0)


@pytest.mark.parametrize(("name", "corner"), [("ips", "0"), ("ips+r", "---")])
def test_figures_7_3_and_7_4(reference, name, corner):
    rows = [line.split("\t") for line in (reference / "lawrence-2018-thesis.txt").read_text("utf-8").split("\n")]
    start = next(number for number, row in enumerate(rows) if len(row) == 12 and row[:2] == ["0", corner])
    for (row, second), (column, first) in product(enumerate(GRID), repeat=2):
        if (printed := rows[start + row][1 + column]) != "---":
            assert toy(name, first, second) == pytest.approx(float(printed), abs=5.1e-5)


def test_theorem_1_plain_estimators_peak_where_every_logged_output_is_certain():
    assert max(product(GRID, GRID), key=lambda policy: toy("ips", *policy)) == (1, 1)


def test_theorem_2_reweighted_estimators_peak_where_only_the_best_entry_has_any_probability():
    values = {policy: toy("ips+r", *policy) for policy in product(GRID, GRID)}
    assert {policy for policy, value in values.items() if value > 0.9 - 1e-9} == {(first, 0) for first in GRID[1:]}


def test_the_fitted_control_leaves_the_least_variance():
    random = np.random.default_rng(0)
    predicted = random.random(50)
    rewards = 0.7 * predicted + 0.3 * random.random(50)
    control = estimators.control_of(ESTIMATORS["cdc"], Evidence(rewards, np.zeros(50), predicted, predicted))
    assert control == pytest.approx(np.polyfit(predicted, rewards, 1)[0])
    assert estimators.control_of(ESTIMATORS["cdc"], Evidence(rewards, np.zeros(50), np.ones(50), np.ones(50))) == 0


@pytest.fixture(scope="module")
def model(demo_files):
    return smtfb.load(demo_files / "translator", pop_limit=10**5).with_options(sparse=True)


@pytest.fixture(scope="module")
def logbook(model, demo_files):
    """Outputs inside and outside the lists, repeated ones, and some that are out of reach."""
    random, entries = np.random.default_rng(0), []
    for source in sorted(set((demo_files / "few.de").read_text("utf-8").splitlines()))[:8]:
        listed = [found.output for found in model.kbest(source, 30)]
        for output in (listed[0], listed[-1], listed[1], "out of reach", listed[-1]):
            reward = float(random.choice([0, 0.3, 0.8, 1]))
            entries.append({"source": source, "output": output, "reward": reward, "propensity": random.uniform(0.1, 1)})
    return open_logbook(smtfb.Log(entries[::2] + entries[1::2]))


@pytest.fixture(scope="module", params=["strings", "derivations"])
def listing(request, model, logbook, tmp_path_factory):
    folder, definition = tmp_path_factory.mktemp("listing"), PolicyDefinition(request.param, 10, ALPHA)
    store = ForestStore(folder, 10**4, model.weights, Workers(1))
    shards = decode_shards(shards_of(logbook, model, {}), store)
    columns = Columns([*model.dense_features, *common_sparse_features(shards, store, 10)])
    assert len(columns) > columns.dense
    tables = Listing(model.weights, definition, columns).tables(shards, folder, Workers(1))
    start = np.array([model.weights[name] for name in columns.names])
    predictions = np.random.default_rng(1).random(len(tables[0].load().scores))
    tables = [replace(table, predictions=lambda: predictions) for table in tables]
    return ListedScorer(tables, len(logbook), start, ALPHA, Workers(1)), start, definition


def test_probabilities_are_those_of_sampling(model, logbook, listing):
    scorer, start, definition = listing
    found = np.exp(scorer.score(start).log_probabilities)
    for number, entry in enumerate(logbook):
        listed = model.kbest(entry.source, definition.k, distinct=definition.distinct)
        masses = [(one.output, ALPHA * one.score) for one in listed]
        for other in {logbook[e].output for e in logbook.entries_of(logbook.sources[number])} - dict(masses).keys():
            forced = model.force(model.prepare(entry.source), other, model.weights)
            masses += [(other, ALPHA * score) for score in forced.scores]
        total = sum(np.exp(score) for _, score in masses)
        assert found[number] == pytest.approx(sum(np.exp(s) for o, s in masses if o == entry.output) / total, rel=1e-4)


class Recording:
    """A policy that stands still, and keeps the gradient that it is given."""

    def __init__(self, scorer, weights, entries):
        self.scorer, self.at, self.entries = scorer, weights, entries

    def score(self, entries, learning=False):
        self.batch = entries if learning else None
        scores = self.scorer.score(self.at)
        return type(scores)(*(values[entries] for values in scores))

    def ascend(self, slopes):
        outputs, expected = np.zeros((2, self.entries))
        outputs[self.batch], expected[self.batch] = slopes.outputs, slopes.expected
        self.gradient = self.scorer.gradient(self.at, outputs, expected)
        return True


@pytest.mark.parametrize("algo", ["b2s", "dpm", "dpm+r", "dpm+osl", "dc", "cdc", "ips", "ips+r", "dr", "cdr"])
def test_gradients_match_finite_differences(logbook, listing, algo):
    (scorer, start, _), estimator, everything = listing, ESTIMATORS[algo], np.arange(len(logbook))
    random = np.random.default_rng(2)
    weights = start + random.normal(0, 0.1, len(start))
    policy = Recording(scorer, weights, len(logbook))
    LogLearner(policy, logbook, everything, LearnSettings(algo), len(logbook)).run_epoch(random)
    now = scorer.score(weights)
    control = estimators.control_of(estimator, evidence_of(logbook, everything, now, LearnSettings(algo)))
    rewards, batch = logbook.rewards, policy.batch

    def objective(at):
        """Written out from the formulas."""
        log_probabilities, predicted, expected = scorer.score(at)
        if algo == "b2s":
            return log_probabilities[(rewards == 1) & np.isfinite(log_probabilities)].sum() / len(batch)
        rho = np.exp(log_probabilities - (logbook.log_propensities if estimator.propensities else 0))
        if not estimator.reweighted:
            return rewards @ rho / len(batch) / (np.exp(now.log_probabilities).mean() if estimator.late else 1)
        return (rewards - control * np.nan_to_num(predicted)) @ rho / rho.sum() + control * expected.mean()

    assert abs(policy.gradient).max() > 1e-4
    for direction in random.normal(0, 1, (3, len(start))):
        difference = (objective(weights + 1e-6 * direction) - objective(weights - 1e-6 * direction)) / 2e-6
        assert policy.gradient @ direction == pytest.approx(difference, rel=1e-5, abs=1e-9)


def test_the_spread_is_the_curvature_of_the_policy(logbook, listing):
    """The Fisher information, by second differences of the divergence from the policy."""
    scorer, start, _ = listing
    rows, spread = scorer.tables[0].load(), scorer.spread(start)
    here = rows.log_softmax(ALPHA * rows.scores)
    for column in (0, len(spread.dense) - 1, len(start) - 1):
        moved = [rows.log_softmax(ALPHA * rows.rescored(step * np.eye(len(start))[column])) for step in (1e-4, -1e-4)]
        curvature = np.exp(here) @ (2 * here - sum(moved)) / 1e-8 / logbook.source_count
        assert np.append(np.diag(spread.dense), spread.sparse)[column] == pytest.approx(curvature, rel=1e-3, abs=1e-6)
        assert spread.times(np.eye(len(start))[column])[column] == pytest.approx(curvature, rel=1e-3, abs=1e-6)
