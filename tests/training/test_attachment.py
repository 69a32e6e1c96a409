import numpy as np

from smtfb._ext.vocabulary import Vocabulary
from smtfb.text.corpus import Corpus
from smtfb.training.attachment import NO_LINK, attach_unlinked


def attached(*pairs):
    """Pairs are a source, a target and its links, with - for none; returns the distinct links afterwards."""
    sources, targets, links = zip(*pairs, strict=True)
    vocabulary = Vocabulary()
    source, target = (Corpus.encode(map(str.split, side), vocabulary) for side in (sources, targets))
    forward = np.array([NO_LINK if link == "-" else int(link) for link in "".join(links)], np.uint8)
    attach_unlinked(forward, source, target)
    text = [
        "".join("-" if link == NO_LINK else str(link) for link in row) for row in np.split(forward, target.starts[1:-1])
    ]
    return dict(zip(targets, text, strict=True))


def test_a_habitual_neighbour_is_attached_to_the_word_that_brings_it():
    links = attached(
        *[("gruppe hunde", "group of dogs", "0-1")] * 5,
        *[("hunde spielen", "dogs are playing", "0-1")] * 5,
        *[("hunde", "dogs", "0")] * 9,
        ("hunde", "well dogs", "-0"),
    )
    assert links == {"group of dogs": "001", "dogs are playing": "011", "dogs": "0", "well dogs": "-0"}


def test_two_words_at_most_and_never_across_sentences():
    links = attached(*[("vor", "right in the front", "---0"), ("ja", "oh", "-"), ("", "", "")] * 5)
    assert links == {"right in the front": "-000", "oh": "-", "": ""}
