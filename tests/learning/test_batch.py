"""The batch tuners' parts, against brute force."""

from itertools import combinations, pairwise

import numpy as np
import pytest

import smtfb
from smtfb._ext.envelope import envelopes
from smtfb._ext.kbest import kbest
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.learning.metrics import METRICS
from smtfb.learning.reference.batch import within_radius
from smtfb.learning.reference.mert import Mert
from smtfb.learning.reference.mira import BatchMira
from smtfb.learning.reference.pool import Pool, Rows
from smtfb.learning.reference.pro import Pro, sample_pairs

NAMES = list("pqrs")


def rows_of(features, statistics):
    count, width = features.shape
    columns, starts = np.tile(np.arange(width, dtype=np.int32), count), np.arange(count + 1, dtype=np.int32) * width
    return Rows(features.ravel().astype(float), columns, starts, NAMES, statistics)


def pool_of(lists, metric):
    pool = Pool(NAMES, metric, 10**6)
    pool.add(lists)
    return pool


def swept(pool, weights, direction, reach):
    """The best metric between any two points at which two candidates cross."""
    scores, slopes = pool.features @ weights, pool.features @ direction
    steps = {-reach, reach}
    for begin, end in pairwise(pool.starts):
        for a, b in combinations(range(begin, end), 2):
            if abs(slopes[a] - slopes[b]) > 1e-9:
                steps.add(np.clip((scores[b] - scores[a]) / (slopes[a] - slopes[b]), -reach, reach))
    middles = [(low + high) / 2 for low, high in pairwise(sorted(steps)) if high - low > 1e-7]
    return max(pool.score(weights + step * direction) for step in middles)


def searched(pool, weights, direction, reach):
    return pool.line_searches(list(range(len(weights))), weights)().best_step(direction, -reach, reach)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("seed", range(6))
def test_the_line_search_equals_a_sweep(name, seed):
    random, metric = np.random.default_rng(seed), METRICS[name]

    def one_list():
        outputs = [" ".join(random.choice(list("ab"), random.integers(3, 7))) for _ in range(random.integers(1, 12))]
        # Small whole numbers give parallel lines, and crossings that coincide.
        return rows_of(random.integers(-2, 3, (len(outputs), 4)), metric.statistics(outputs, ["a b a a", "b b a"]))

    pool = pool_of([one_list() for _ in range(8)], metric)
    weights, direction = random.normal(size=4), np.eye(4)[seed] if seed < 3 else random.normal(size=4)
    step, score = searched(pool, weights, direction, 5)
    assert score == pytest.approx(swept(pool, weights, direction, 5))
    assert score == pytest.approx(pool.score(weights + step * direction))


@pytest.mark.parametrize("seed", range(3))
def test_the_search_over_forests_equals_a_sweep_over_all_their_derivations(demo_files, seed):
    model, random, metric = smtfb.load(demo_files / "translator"), np.random.default_rng(seed), METRICS["chrf"]
    direction = {name: random.normal() for name in model.dense_features}
    pairs = {"wie groß ist": "how large is", "die fläche von belond": "the area of belond", "der punkt": "the point"}
    names = Vocabulary()
    names.add_sentences([direction])
    everything, pooled = (Pool(direction, metric, 10**6) for _ in range(2))
    forests = {
        target: model.decoder.forest(model.prepare(source).chart, model.weights) for source, target in pairs.items()
    }
    for pool, derive in (
        (everything, lambda forest: kbest(forest, model.weights, 10**6, False)),
        (pooled, lambda forest: envelopes(forest, model.weights, names, np.array([list(direction.values())]), 3)),
    ):
        found = {target: derive(forest) for target, forest in forests.items()}
        pool.add([Rows.of(d, metric.statistics(d.outputs(), [target])) for target, d in found.items()])
    assert len(pairs) < len(pooled.statistics) < len(everything.statistics) / 3
    start, along = pooled.vector(dict(model.weights.items())), pooled.vector(direction)
    points = [start + step * along for step in np.linspace(-3, 3, 2000)]
    assert [pooled.score(point) for point in points] == pytest.approx([everything.score(point) for point in points])
    step, score = searched(pooled, start, along, 3)
    assert score == pytest.approx(everything.score(start + step * along))
    assert score >= max(map(everything.score, points)) - 1e-9


@pytest.mark.parametrize("optimizer", [Mert(NAMES, 2, 4, 1), BatchMira(), Pro()], ids=["mert", "mira", "pro"])
def test_each_optimizer_finds_planted_weights(optimizer):
    random, planted = np.random.default_rng(1), np.array([0.5, -0.5, 0.5, 0.5])
    lists = [random.normal(size=(10, 4)) for _ in range(100)]
    errors = [np.column_stack([rows @ planted < max(rows @ planted), np.ones(10)]) for rows in lists]
    pool, weights = pool_of(list(map(rows_of, lists, errors)), METRICS["exact"]), np.array([0, 1.0, 0, 0])
    assert pool.score(weights) < 0.1
    for _ in range(6):
        optimizer.explorer(Weights(), 1, random)
        weights = within_radius(weights, optimizer.optimize(pool, weights, 1, random)[0], np.ones(4, bool), 1)
    assert weights @ planted > 0.97


def test_the_pool_drops_repeats_and_then_the_oldest():
    def lists(*values):
        return [None, rows_of(np.outer(values, np.ones(4)), np.ones((len(values), 2)))]

    pool = Pool(NAMES, METRICS["exact"], 4)
    for values in (1, 2, 3), (4, 2), (5,):
        pool.add(lists(*values))
    assert pool.features.toarray()[:, 0].tolist() == [5, 4, 2, 1]
    assert pool.starts.tolist() == [0, 4]


def test_pairs_stay_within_an_example_and_put_the_better_first():
    better, worse = sample_pairs(np.array([0, 1, 2, 5, 5, 9, 7.0]), np.array([0, 3, 5, 7]), np.random.default_rng(0))
    assert len(better)
    assert set(zip(better, worse, strict=True)) <= {(1, 0), (2, 0), (2, 1), (5, 6)}


def test_the_trust_region_bounds_the_dense_weights_whatever_the_proposal_s_length():
    dense, current = np.array([True, True, False]), np.array([1.0, 0, 0])
    assert within_radius(current, np.array([100.0, 0, 700]), dense, 0.1) == pytest.approx([1, 0, 7])
    assert 0.05 < np.linalg.norm(within_radius(current, np.array([0, 100.0, 0]), dense, 0.1) - current) <= 0.1
