import itertools

import numpy as np
import pytest

from smtfb._ext.links import symmetrize
from smtfb._ext.vocabulary import Vocabulary
from smtfb.errors import InputError
from smtfb.text.corpus import Corpus
from smtfb.training.limits import SYMMETRIZATIONS
from smtfb.training.links import Alignment, read_alignment, unusable_pairs


def corpora(*lengths):
    vocabulary = Vocabulary()
    return [Corpus.encode([["w"] * size for size in side], vocabulary) for side in zip(*lengths, strict=True)]


def slow_symmetrize(forward, reverse, name):
    plain = {"forward": forward, "reverse": reverse, "union": forward | reverse, "intersect": forward & reverse}
    if name in plain:
        return plain[name]
    chosen = forward & reverse

    def free_ends(link):
        return sum(all(link[side] != other[side] for other in chosen) for side in (0, 1))

    for i, j in sorted(forward | reverse) * len(forward | reverse):
        if free_ends((i, j)) and chosen & set(itertools.product((i - 1, i, i + 1), (j - 1, j, j + 1))):
            chosen.add((i, j))
    for link in [*sorted(forward), *sorted(reverse)] if "final" in name else []:
        if free_ends(link) >= (2 if name.endswith("and") else 1):
            chosen.add(link)
    return chosen


@pytest.mark.parametrize("name", SYMMETRIZATIONS)
def test_symmetrizations_equal_their_definitions(name):
    random = np.random.default_rng(1)
    source, target = corpora(*random.integers(0, 9, (300, 2)))
    forward = random.integers(0, np.repeat(source.lengths, target.lengths) + 1).astype(np.uint8)
    reverse = random.integers(0, np.repeat(target.lengths, source.lengths) + 1).astype(np.uint8)
    lines = list(Alignment(*symmetrize(forward, target.starts, reverse, source.starts, name)).lines())
    assert len(lines) == 300
    for line, sources, targets in zip(
        lines, np.split(forward, target.starts[1:-1]), np.split(reverse, source.starts[1:-1]), strict=True
    ):
        expected = slow_symmetrize(
            {(i, j) for j, i in enumerate(sources.tolist()) if i < len(targets)},
            {(i, j) for i, j in enumerate(targets.tolist()) if j < len(sources)},
            name,
        )
        assert line == " ".join(f"{i}-{j}" for i, j in sorted(expected))


def test_reading_sorts_links_and_drops_repeats_and_skipped_pairs(tmp_path):
    source, target = corpora((2, 3), (1, 1), (400, 2), (250, 250))
    (tmp_path / "links").write_bytes(b"\xef\xbb\xbf1-2\t0-1  1-0 0-1\r\n\r\n399-1\r\n249-249")
    alignment = read_alignment(tmp_path / "links", source, target, unusable_pairs(source, target, 250))
    assert list(alignment.lines()) == ["0-1 1-0 1-2", "", "", "249-249"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["0-0"], "has 1 lines but the corpus has 2"),
        (["0-0", "", ""], "has 3 lines but the corpus has 2"),
        (["0-0 2-0", ""], "line 1: the link 2-0 is outside a pair of 2 source and 3 target words"),
        (["0-256", ""], "line 1: the link 0-256"),
        (["", "0-1"], "line 2: the link 0-1"),
        (["0?1", ""], "line 1: '0\\?1' is not a link"),
        (["-1-0", ""], "is not a link"),
        (["0-" + "9" * 5000, ""], "is not a link"),
    ],
)
def test_bad_links_are_refused_even_in_skipped_pairs(lines, message):
    with pytest.raises(InputError, match=message):
        read_alignment(lines, *corpora((2, 3), (1, 1)), np.array([False, True]))


def test_unusable_pairs(caplog):
    source, target = corpora((1, 1), (0, 1), (1, 0), (100, 100), (101, 1), (1, 101), (0, 101))
    assert unusable_pairs(source, target).tolist() == [False, True, True, False, True, True, True]
    assert "3 of 7 pairs for an empty side, first on line 2" in caplog.text
    assert "2 of 7 pairs for a side of over 100 words" in caplog.text
    with pytest.raises(InputError, match="from 1 to 250"):
        unusable_pairs(source, target, 251)
