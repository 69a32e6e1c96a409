import random

from smtfb.semantic.parsing.lexicon import Bag, learn_lexicon

STEMS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"]


def strongest(lexicon, stem):
    row = lexicon.rows[stem]
    return max(lexicon.associations[lexicon.starts[row] : lexicon.starts[row + 1]], key=lambda a: a["given_word"])


def test_a_planted_lexicon_is_recovered_whatever_the_order():
    rng, bags = random.Random(1), []
    for _ in range(200):
        fragments = rng.sample(range(len(STEMS)), 2)
        bags.append(Bag(rng.sample([*(STEMS[f] for f in fragments), "the"], 3), [*fragments, len(STEMS)]))
    lexicon = learn_lexicon(bags, [{}] * (len(STEMS) + 1))
    for fragment, stem in enumerate(STEMS):
        assert strongest(lexicon, stem)["fragment"] == fragment
        assert strongest(lexicon, stem)["given_word"] > 0.6
        assert lexicon.content[lexicon.rows[stem]] > 3 * lexicon.content[lexicon.rows["the"]]
    assert [lexicon.nearest(stem) for stem in ("charli", "zulu")] == [lexicon.rows["charlie"], -1]


def test_spelling_links_words_that_no_pair_has():
    lexicon = learn_lexicon([Bag(["alpha"], [0])], [{}, {"zoo": 1.0}])
    assert (strongest(lexicon, "zoo")["fragment"], strongest(lexicon, "zoo")["likeness"]) == (1, 1)
