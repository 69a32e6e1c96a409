import itertools
import random
import re
from collections import Counter

import numpy as np
import pytest

from smtfb._ext.alignment import JUMP_WIDTHS, Model, PairCounts
from smtfb._ext.translation_table import TranslationTable
from smtfb._ext.vocabulary import Vocabulary
from smtfb.errors import InputError
from smtfb.text.corpus import Corpus
from smtfb.text.lines import TextFile
from smtfb.training.alignment import align
from smtfb.training.links import unusable_pairs
from smtfb.training.translation_table import views_of


def encode(sources, targets):
    vocabulary = Vocabulary()
    return Corpus.encode(sources, vocabulary), Corpus.encode(targets, vocabulary)


def links_of(alignment):
    return {(number, link) for number, line in enumerate(alignment.lines()) for link in line.split()}


def enumerate_posteriors(weights, nulls, jumps):
    """Link posteriors (words x states) and expected jumps, summed over every alignment. State None is nothing."""
    words, states = weights.shape
    posteriors, widths, total = np.zeros(weights.shape), Counter(), 0

    def jump(start, end):
        return 1 / states if jumps is None else jumps[end - start] / sum(jumps[to - start] for to in range(states + 1))

    for path in itertools.product([None, *range(states)], repeat=words):
        visited = [-1, *(state for state in path if state is not None)]
        weight = np.prod([nulls[word] if state is None else weights[word, state] for word, state in enumerate(path)])
        weight *= np.prod([jump(*step) for step in itertools.pairwise([*visited, states])])
        total += weight
        for word, state in enumerate(path):
            if state is not None:
                posteriors[word, state] += weight
        for start, end in itertools.pairwise(visited):
            widths[end - start] += weight
    return posteriors / total, [widths[width] / total for width in JUMP_WIDTHS]


def random_table(generator, size):
    """A table of a coarse and a fine view, and its weights by direction, source word and target word."""
    table, weights = TranslationTable(), np.ones((2, size, size))
    for classes in np.arange(size, dtype=np.int32) // 2, np.arange(size, dtype=np.int32):
        counts = (generator.uniform(0, 3, (size, size)) * generator.integers(0, 2, (size, size))).astype(np.float32)
        factors = generator.uniform(0.2, 1, (2, size, 3)).astype(np.float32)
        table.add_view(classes, *np.array(counts.nonzero(), np.int32), counts[counts > 0], factors)
        for source, target in np.ndindex(size, size):
            pair = classes[source], classes[target]
            for side in 0, 1:
                own, inherited, _ = factors[1 - side, pair[1 - side]]
                weights[side, source, target] *= inherited
                weights[side, source, target] += counts[pair] * own * factors[side, pair[side], 2]
    return table, weights


@pytest.mark.parametrize(("markov", "geometric"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize(("sources", "targets"), [(1, 1), (1, 5), (3, 2), (4, 5)])
def test_expectations_equal_enumeration(sources, targets, markov, geometric):
    generator, size = np.random.default_rng(sources + targets), sources + targets
    source, target = encode([map(str, range(sources))], [map(str, range(sources, size))])
    table, weights = random_table(generator, size)
    nulls = generator.uniform(0.05, 1, (2, size)).astype(np.float32)
    jumps = generator.uniform(0.05, 1, (2, len(JUMP_WIDTHS))).astype(np.float32)
    by_width = [dict(zip(JUMP_WIDTHS, row, strict=True)) if markov else None for row in jumps]
    reverse, reverse_jumps = enumerate_posteriors(weights[0, :sources, sources:], nulls[0, :sources], by_width[0])
    forward, forward_jumps = enumerate_posteriors(weights[1, :sources, sources:].T, nulls[1, sources:], by_width[1])

    batch = Model(source, target, table, nulls, jumps if markov else None).expect(0, 1, 0, geometric)
    counter = PairCounts(np.arange(size, dtype=np.int32))
    counter.add(batch)
    expected = (reverse * forward.T) ** (0.5 if geometric else 1)
    np.testing.assert_allclose(counter.columns()[2], expected.ravel(), atol=1e-4)
    np.testing.assert_allclose(batch.jumps, np.multiply([reverse_jumps, forward_jumps], markov), atol=1e-4)


def synthetic_pairs(count, shuffled=False):
    """Word-for-word translations with a particle that has no counterpart, and the true links."""
    generator = random.Random(count)
    sources, targets, truth = [], [], set()
    for number in range(count):
        words = generator.sample(range(60), generator.randint(3, 12))
        order = list(range(len(words)))
        swap = generator.randrange(len(words) - 1)
        order[swap : swap + 2] = order[swap + 1], order[swap]
        if shuffled:
            generator.shuffle(order)
        order.insert(generator.randrange(len(order)), None)
        sources.append([f"s{word}" for word in words])
        targets.append(["particle" if i is None else f"t{words[i]}" for i in order])
        truth |= {(number, f"{i}-{j}") for j, i in enumerate(order) if i is not None}
    return *encode(sources, targets), truth


@pytest.mark.parametrize(("count", "word_order"), [(100, "similar"), (1000, "similar"), (200, "unrelated")])
def test_recovers_synthetic_links(count, word_order):
    source, target, truth = synthetic_pairs(count, shuffled=word_order == "unrelated")
    found = links_of(align(source, target, symmetrization="intersect", word_order=word_order))
    assert len(found ^ truth) < 0.05 * len(truth)


def test_same_links_on_any_number_of_threads():
    generator = random.Random(1)  # Noise, where the smallest difference in a sum would show.
    noise = [[[str(generator.randrange(300)) for _ in range(25)] for _ in range(800)] for _ in range(2)]
    one, *others = (links_of(align(*encode(*noise), jobs=jobs)) for jobs in (1, 2, 5))
    assert one
    assert others == [one, one]


def test_views_ignore_case_accents_and_attached_punctuation():
    prefixes, words = views_of(*encode([["Économie,", "economie", "economy", ",", "."]], [["कि", "का"]]))
    assert words.classes.tolist() == [0, 0, 1, 2, 3, 4, 5]
    assert prefixes.classes.tolist() == [0, 0, 0, 1, 2, 3, 4]


def test_corpora_with_nothing_to_link():
    assert list(align(*encode([], [])).lines()) == []
    assert list(align(*encode([["a"], []], [[], ["b"]])).lines()) == ["", ""]


def test_longest_sentences():
    words = [str(number) for number in range(251)]
    assert list(align(*encode([words[:250]], [words[:250]])).lines()) == [" ".join(f"{i}-{i}" for i in range(250))]
    with pytest.raises(InputError, match="over 250 words"):
        align(*encode([words], [["a"]]))


def test_unknown_choice():
    with pytest.raises(InputError, match="choose from grow-diag-final-and"):
        align(*encode([["a"]], [["b"]]), symmetrization="grow")


def test_error_rate_on_the_hansards(data):
    sides = [
        [line.lower().split() for line in TextFile(data / f"alignment-gold/hansards447.fr-en.{language}")]
        + [
            re.findall(r"\w+|\S", line.lower())
            for line in itertools.islice(TextFile(data / f"europarl-fr-en/train.{language}.xz"), 30_000)
        ]
        for language in ("fr", "en")
    ]
    source, target = encode(*sides)
    skip = unusable_pairs(source, target)
    found = {link for link in links_of(align(source.blanked(skip), target.blanked(skip))) if link[0] < 447}
    gold = list(enumerate(TextFile(data / "alignment-gold/hansards447.fr-en.gold")))
    sure = {(number, link) for number, line in gold for link in line.split() if "-" in link}
    possible = {(number, link.replace("?", "-")) for number, line in gold for link in line.split()}
    assert 1 - (len(found & sure) + len(found & possible)) / (len(found) + len(sure)) <= 0.09
