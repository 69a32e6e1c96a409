import random
from itertools import pairwise

import pytest

from smtfb._ext.features import FeatureFunctions
from smtfb._ext.grammar import Grammar
from smtfb._ext.kenlm_model import KenlmModel
from smtfb._ext.vocabulary import Vocabulary
from smtfb._ext.weights import Weights
from smtfb.decoding.arpa import read_arpa
from smtfb.decoding.decoder import Decoder
from smtfb.decoding.language_models import (
    load_language_model,
    open_with_kenlm,
    read_language_model,
    store_language_model,
)
from smtfb.errors import InputError
from smtfb.text.escapes import ARPA

kenlm = pytest.importorskip("kenlm", reason="needs the kenlm extra")


def scores_by_bracketing(model, words, chance):
    """The model's score of a sentence that is put together from random fragments in every order."""
    vocabulary = Vocabulary()
    functions = FeatureFunctions(vocabulary, {"LM": model}, [])
    cuts = sorted({0, len(words), *chance.choices(range(len(words)), k=4)})
    grammar = Grammar(functions, vocabulary)
    grammar.add_rules([("X", [str(start)], words[start:end], {}) for start, end in pairwise(cuts)])
    grammar.add_rules([("X", [("X",), ("X",)], [0, 1], {})])
    decoder = Decoder(functions, vocabulary, [grammar], goal="X", pass_through=None)
    chart = decoder.parse(decoder.lattice(list(map(str, cuts[:-1]))))
    return decoder.kbest(chart, Weights({"LM": 1}), 100, distinct=False).scores


def sentences(path, chance, count):
    """Made of the model's own n-grams, so that long ones match."""
    ngrams = read_arpa(path)
    grams = [[ngrams.vocabulary[word] for word in gram] for grams in ngrams.grams for gram in grams]
    for _ in range(count):
        words = [word for gram in chance.choices(grams, k=3) for word in gram if word not in ("<s>", "</s>")]
        yield [word.replace("<unk>", "unseen") for word in words] or ["unseen"]


@pytest.mark.parametrize("name", ["test.arpa", "test_nounk.arpa"])
def test_every_score_equals_kenlms(reference, name, tmp_path):
    path, chance = reference / "kenlm" / name, random.Random(1)
    store_language_model(path, tmp_path / "lm")
    ours, theirs = load_language_model(tmp_path / "lm"), kenlm.Model(str(path))
    for words in sentences(path, chance, 500):
        scores = scores_by_bracketing(ours, words, chance)
        assert scores == pytest.approx([theirs.score(" ".join(words))] * len(scores), abs=1e-4), words


def test_kenlm_itself_behind_the_same_interface(reference):
    """kenlm opens an ARPA file as it does a binary, which only KenLM's own programs can write."""
    path, chance = reference / "kenlm/test.arpa", random.Random(2)
    ours, theirs = open_with_kenlm(path), kenlm.Model(str(path))
    assert isinstance(ours, KenlmModel)
    for words in sentences(path, chance, 500):
        scores = scores_by_bracketing(ours, words, chance)
        assert scores == pytest.approx([theirs.score(" ".join(words))] * len(scores), abs=1e-4), words


def test_the_marks_of_the_format_are_ordinary_words(reference):
    path = reference / "kenlm/test.arpa"
    words = ["a", "</s>", "<s>", "little", "<unk>"]
    expected = kenlm.Model(str(path)).score(" ".join(map(ARPA.escape, words)))
    assert scores_by_bracketing(read_language_model(path), words, random.Random(0))[0] == pytest.approx(expected)


def test_a_cut_off_binary_is_an_error(tmp_path):
    (tmp_path / "lm").write_bytes(b"mmap lm http://kheafield.com/code format version 5\n\0")
    with pytest.raises(InputError, match="damaged or cut off"):
        read_language_model(tmp_path / "lm")
