import numpy as np
import pytest

from smtfb._ext.vocabulary import Vocabulary
from smtfb.text.spelling import Spellings

COUNTS = {
    **{"schon": 5, "schön": 9, "größte": 4, "würde": 3, "wurde": 8, "fluesse": 2, "daß": 2, "café": 2, "hotel": 7},
    **{"Paris": 9, "PARIS": 1, "pot": 9, "the": 0, "arbeit": 9, "platz": 9, "straße": 9, "name": 9, "städte": 5},
    **{"haupt": 9, "park": 9, "parkplatz": 3, "wach": 4, "stube": 4, "wachs": 9, "tube": 9, "der": 99, "rare": 1},
}


@pytest.fixture(scope="module")
def spellings(tmp_path_factory):
    vocabulary = Vocabulary()
    for word in [*COUNTS, "later"]:
        vocabulary.add(word)
    folder = tmp_path_factory.mktemp("model") / "spellings"
    Spellings.learn(vocabulary, np.array(list(COUNTS.values()))).save(folder)
    return Spellings.load(folder, vocabulary)


def test_knows_source_words_only(spellings):
    assert [spellings.knows(word) for word in ("schon", "Schon", "the", "later")] == [True, False, False, False]


@pytest.mark.parametrize(
    ("word", "known"),
    [
        ("schon", "schon"),
        ("Schon", "schon"),
        ("schoen", "schön"),
        ("scho\u0308n", "schön"),
        ("paris", "Paris"),
        ("GROESSTE", "größte"),
        ("grosste", "größte"),
        ("wuerde", "würde"),
        ("Flüße", "fluesse"),
        ("dass", "daß"),
        ("cafe", "café"),
        ("Hôtel", "hotel"),
        ("poet", None),
        ("pöt", None),
        ("The", None),
        ("", None),
        pytest.param("x" * 10**6, None, id="giant"),
    ],
)
def test_respell(spellings, word, known):
    assert spellings.respell(word) == known


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("Arbeitsplatz", "arbeit platz"),
        ("strassennamen", None),
        ("strassenname", "straße name"),
        ("hauptstaedte", "haupt städte"),
        ("hotelparkplatz", "hotel parkplatz"),
        ("wachstube", "wachs tube"),
        ("Paris-Arbeitsplatz", "Paris arbeit platz"),
        ("Paris-Xanten", None),
        ("parkder", None),
        ("rarename", None),
        ("platz", None),
        ("--", None),
        pytest.param("park" * 10**5, None, id="giant"),
    ],
)
def test_split(spellings, word, parts):
    assert spellings.split(word) == (parts and parts.split())


def test_no_words():
    assert Spellings.learn(Vocabulary(), np.zeros(0)).respell("a") is None
